import io
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from unittest import mock

import numpy as np
import pytest
from matplotlib.colors import to_rgb, to_rgba_array
from PIL import Image

from nordrain.fields import QUANTITY
from nordrain.formats import FORMATS
from nordrain.formats.png import WIDTH_PX, draw, scales
from nordrain.geography.projection import project_km, unproject

pytestmark = pytest.mark.filterwarnings("error")

PROBABILITY_PANEL, AMOUNT_PANEL = 0, 2


class Picture:
    """The written file, with the figure to tell where things are in it."""

    def __init__(self, grid):
        self.figure = draw(grid)
        with mock.patch("nordrain.formats.png.draw", return_value=self.figure):  # drawn only once
            self.image = Image.open(io.BytesIO(FORMATS["png"].write(grid)))
        self.words = " ".join(text.get_text() for text in self.figure.texts)

    def pixels(self, panel, x_m, y_m, radius=4):
        x_px, y_px = self.figure.axes[panel].transData.transform((x_m / 1000, y_m / 1000))
        row, column = int(self.image.height - y_px), int(x_px)
        square = (column - radius, row - radius, column + radius + 1, row + radius + 1)
        return np.asarray(self.image.crop(square).convert("RGB")).reshape(-1, 3) / 255

    def colour(self, panel, x_m, y_m, radius=4):
        """The median looks past thin lines."""
        return pytest.approx(np.median(self.pixels(panel, x_m, y_m, radius), axis=0), abs=0.005)


@pytest.fixture
def grid(make_grid):
    """Inland Norway, with 7 mm everywhere and gauges close by."""
    grid = make_grid(8, 9)
    for name, value in {"mean_mm": 7, "wet_probability": 0.95, "nearest_gauge_km": 3}.items():
        grid[name] = grid[name] * 0 + value
    return grid


def test_each_cell_has_the_colour_of_its_class(grid):
    grid.mean_mm[1, 6], grid.mean_mm[6, 2], grid.wet_probability[5, 3] = 260, 0.05, 0.25
    picture = Picture(grid)
    for panel, row, column, colour in [
        (AMOUNT_PANEL, 1, 6, scales.AMOUNT.colours[-1]),
        (AMOUNT_PANEL, 6, 2, scales.AMOUNT.colours[0]),
        (AMOUNT_PANEL, 5, 3, scales.AMOUNT.colours[4]),
        (AMOUNT_PANEL, 1, 2, scales.LAND),
        (PROBABILITY_PANEL, 5, 3, scales.PROBABILITY.colours[2]),
        (PROBABILITY_PANEL, 1, 6, scales.PROBABILITY.colours[-1]),
    ]:
        assert to_rgb(colour) == picture.colour(panel, grid.x[column], grid.y[row])


def test_a_masked_sea_is_drawn_as_sea(make_grid):
    west_km, north_km = project_km(62.0, 19.5).round()
    grid = make_grid(west_km=west_km, north_km=north_km).where(False)
    assert to_rgb(scales.SEA) == Picture(grid).colour(AMOUNT_PANEL, grid.x[3], grid.y[2])


def test_a_gauge_has_the_colour_of_its_reading_and_a_dry_one_is_a_cross(grid):
    picture = Picture(grid)
    dry, wet = zip(grid.gauge_x.values, grid.gauge_y.values, strict=True)
    assert to_rgb(scales.AMOUNT.colours[5]) == picture.colour(AMOUNT_PANEL, *wet, radius=1)
    assert to_rgb(scales.DRY_GAUGE) == picture.colour(AMOUNT_PANEL, *dry, radius=0)
    assert [text.get_text() for text in picture.figure.axes[AMOUNT_PANEL].texts][-1] == "12.5"


def test_places_far_from_gauges_are_paler_and_hatched(grid):
    grid.nearest_gauge_km[6, 6] = 150
    picture = Picture(grid)
    for panel in (PROBABILITY_PANEL, AMOUNT_PANEL):
        near, far = (picture.pixels(panel, grid.x[at], grid.y[6], 12).mean(axis=1) for at in (4, 6))
        assert np.median(far) > np.median(near) + 0.1
        assert np.quantile(far, 0.05) < np.median(far) - 0.2


@pytest.mark.parametrize(("away_km", "faded"), [(0, False), (150, True)])
def test_without_gauges_the_map_fades_away_from_the_background(grid, away_km, faded):
    x_m, y_m = grid.x.values[4], grid.y.values[4]
    grid = grid.isel(gauge=[]).assign(nearest_gauge_km=grid.nearest_gauge_km * np.nan)
    grid.coords["background_x"] = ("background_point", [x_m + away_km * 1000])
    grid.coords["background_y"] = ("background_point", [y_m])
    picture = Picture(grid)
    assert (to_rgb(scales.AMOUNT.colours[4]) != picture.colour(AMOUNT_PANEL, x_m, y_m)) == faded
    assert "with no gauges" in picture.words


def test_the_map_says_what_it_shows(grid, make_grid):
    words = Picture(grid).words
    period = "2 Dec 2025 06 UTC to 3 Dec 2025 06 UTC"
    for phrase in (period, QUANTITY, "test-1", "Natural Earth", "Warnings: 2", *grid.credits):
        assert phrase in words
    assert "undated" in Picture(make_grid(dated=False)).words


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ({}, "from 2 gauges. Highest reading shown: 12.5 mm."),
        ({"gauge_amount_mm": [0.0, 0.0]}, "from 2 gauges. Every gauge shown was dry."),
        ({"gauge_x": [4.3005e6, 5e6]}, "from 2 gauges, 1 on this map. Every"),
        ({"gauge_x": [5e6, 5e6]}, "from 2 gauges, none on this map."),
    ],
)
def test_the_gauges_are_summed_up(grid, change, phrase):
    changed = grid.assign_coords({name: ("gauge", values) for name, values in change.items()})
    assert phrase in Picture(changed).words


def test_text_is_not_read_as_a_formula(grid):
    picture = Picture(grid.assign_attrs(model=r"$\frac{$", credits=["Łódź 5$ to 6$"]))
    assert r"$\frac{$" in picture.words
    assert "Łódź 5$ to 6$" in picture.image.text["Description"]


@pytest.mark.parametrize(
    ("ny", "nx", "resolution_km", "west_km", "north_km"),
    [
        (1, 1, 1, 4300, 4200),
        (1, 900, 1, 4000, 4200),
        (900, 1, 1, 4300, 4900),
        (202, 155, 10, 4000, 5430),
        (136, 160, 50, -150, 7000),
        (3, 100, 10, 3800, 7000),
    ],
)
def test_any_shape_fits_the_page_undistorted(make_grid, ny, nx, resolution_km, west_km, north_km):
    grid = make_grid(ny, nx, resolution_km=resolution_km, west_km=west_km, north_km=north_km)
    picture = Picture(grid.assign_attrs(credits=["A long credit to a national service"] * 12))
    assert picture.image.width == WIDTH_PX
    assert 0.5 < picture.image.height / WIDTH_PX < 1.35
    drawn, page = picture.figure.get_tightbbox(), picture.figure.bbox_inches
    assert page.contains(*drawn.min) and page.contains(*drawn.max)
    origin, corner = picture.figure.axes[AMOUNT_PANEL].transData.transform([(0, 0), (1, 1)])
    assert corner[0] - origin[0] == pytest.approx(corner[1] - origin[1])


def test_degree_labels_are_where_they_say(make_grid):
    axes = draw(make_grid(60, 50, resolution_km=10, west_km=4900, north_km=4800)).axes[0]
    west_km, south_km = axes.get_xlim()[0], axes.get_ylim()[0]
    _, lon = unproject(np.array([(x_km, south_km) for x_km in axes.get_xticks()]))
    lat, _ = unproject(np.array([(west_km, y_km) for y_km in axes.get_yticks()]))
    assert min(len(lon), len(lat)) >= 2
    assert [label.get_text() for label in axes.get_xticklabels()] == [f"{v:.4g}°E" for v in lon]
    assert [label.get_text() for label in axes.get_yticklabels()] == [f"{v:.4g}°N" for v in lat]


def test_threads_draw_the_same_pictures_as_one_thread(make_grid):
    grids = [make_grid(5 + extra, 7) for extra in range(3)]
    with ThreadPoolExecutor(3) as pool:
        files = list(pool.map(FORMATS["png"].write, grids))
    assert files == [FORMATS["png"].write(grid) for grid in grids]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scale", [scales.AMOUNT, scales.PROBABILITY])
def test_a_value_on_a_boundary_is_in_the_class_above(scale, dtype):
    colours = scale.paint(np.array([0, *scale.boundaries], dtype))
    np.testing.assert_array_equal(colours, to_rgba_array(scale.colours))


# Rows that take linear RGB to what is seen: Machado, Oliveira and Fernandes (2009), full severity.
VISION = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
}


@pytest.mark.parametrize("vision", VISION)
def test_amount_classes_stay_apart_for_colour_blind_readers(vision):
    linear = to_rgba_array(scales.AMOUNT.colours)[:, :3] ** 2.2
    seen = np.clip(linear @ np.transpose(VISION[vision]), 0, 1) ** (1 / 2.2)
    assert min(np.linalg.norm(one - other) for one, other in combinations(seen, 2)) > 0.12


def test_probability_can_be_read_by_lightness_alone():
    lightness = to_rgba_array(scales.PROBABILITY.colours)[:, :3] @ (0.21, 0.72, 0.07)
    assert (np.diff(lightness) < -0.04).all()
