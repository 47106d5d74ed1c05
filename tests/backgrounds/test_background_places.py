from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from model_grids import assert_is_the_day, daily, day_mm, read
from pyproj import CRS, Transformer
from scipy.spatial import KDTree

from nordrain import InvalidInput
from nordrain.gauges import Background, read_background
from nordrain.geography.projection import in_europe, project_km, unproject

MET_NORDIC = Path(__file__).parents[3] / "shared/data/fields/met_nordic_2022-08.nc"
LAMBERT = "+proj=lcc +lat_0=63 +lon_0=15 +lat_1=63 +lat_2=63 +no_defs +R=6.371e+06"
ROTATED = "+proj=ob_tran +o_proj=longlat +o_lat_p=39.25 +o_lon_p=0 +lon_0=18 +R=6371229"
POLE = {
    "grid_mapping_name": "rotated_latitude_longitude",
    "grid_north_pole_latitude": 39.25,
    "grid_north_pole_longitude": -162.0,
}
X_M, Y_M = np.arange(-2e5, 3e5, 1e4), np.arange(1e5, -2e5, -1e4)


def degrees(crs, x, y):
    to_degrees = Transformer.from_crs(crs, 4326, always_xy=True)
    return to_degrees.transform(*np.meshgrid(x, y))[::-1]


def projected(crs=LAMBERT, x=X_M, y=Y_M):
    amount = (("y", "x"), day_mm(*degrees(crs, x, y)), {"units": "mm"})
    return xr.Dataset({"precipitation": amount}, {"x": x, "y": y})


def mapped(grid, attributes):
    grid.precipitation.attrs["grid_mapping"] = "mapping"
    return grid.assign(mapping=((), 0, attributes))


def rotated():
    return projected(ROTATED, np.arange(-3, 4, 0.11), np.arange(8, 12, 0.11))


def curvilinear():
    lat, lon = degrees(LAMBERT, X_M, Y_M)
    return projected().assign(lat=(("y", "x"), lat), lon=(("x", "y"), lon.T))


def in_km():
    axes = {"x": ("x", X_M / 1000, {"units": "km"}), "y": ("y", Y_M / 1000, {"units": "km"})}
    return projected().assign_coords(axes).assign_attrs(proj4=LAMBERT)


GRIDS = {
    "ascending": lambda: daily()[::-1],
    "east first": lambda: daily()[:, ::-1].T,
    "0 to 360": lambda: daily(lon=np.r_[0:4:0.25, 355:360:0.25]),
    "2-D lat and lon": curvilinear,
    "proj4": lambda: projected().assign_attrs(proj4=LAMBERT),
    "kilometres": in_km,
    "grid_mapping": lambda: mapped(projected(), CRS(LAMBERT).to_cf()),
    "rotated pole": lambda: mapped(rotated().rename(x="rlon", y="rlat"), POLE),
    "rotated proj4": lambda: rotated().assign_attrs(proj4=ROTATED),
    "rotated proj4 in degrees": lambda: rotated().assign_attrs(
        proj4=f"{ROTATED} +to_meter=0.0174532925199433"
    ),
    "WKT": lambda: mapped(projected(3035, X_M + 5e6, Y_M + 4e6), {"crs_wkt": CRS(3035).to_wkt()}),
    "EPSG": lambda: projected(32633, X_M + 5e5, Y_M + 67e5).assign_attrs(crs="EPSG:32633"),
}


@pytest.mark.parametrize("layout", GRIDS)
def test_amounts_land_at_their_places(layout):
    grid = GRIDS[layout]()
    background = read(grid)
    assert_is_the_day(background)
    assert len(background) == (grid if isinstance(grid, xr.DataArray) else grid.precipitation).size


def test_a_data_array_may_have_any_name_and_its_mapping_as_a_coordinate():
    grid = mapped(projected(), CRS(LAMBERT).to_cf()).set_coords("mapping")
    assert_is_the_day(Background.from_grid(grid.precipitation.rename("mine")))


def fine():
    x_m, y_m = np.arange(4800, 4880) * 1e3 + 500, np.arange(4200, 4264) * 1e3 + 500
    return projected(3035, x_m, y_m).assign_attrs(crs="EPSG:3035")


def test_a_fine_grid_is_averaged_over_the_lattice_cells():
    grid = fine()
    grid.precipitation[:] = np.random.default_rng(0).gamma(1, 5, grid.precipitation.shape)
    grid.precipitation[:8, :8] = grid.precipitation[8:12, :8] = np.nan
    background = read(grid)
    means = grid.precipitation.coarsen(x=8, y=8).mean().stack(node=("x", "y")).dropna("node")
    assert len(background) == 79 and (background.xy_km % 8 == 4).all()
    np.testing.assert_allclose(background.xy_km, np.c_[means.x, means.y] / 1000)
    np.testing.assert_allclose(background.amount_mm, means, rtol=1e-6)


def test_a_coarse_global_grid_is_cropped_and_interpolated_across_greenwich():
    background = read(daily(np.arange(90, -91, -1.0), np.arange(360.0)))
    lat, lon = unproject(background.xy_km)
    assert in_europe(lat.round(6), lon.round(6)).all()
    wet = day_mm(lat, lon) > 5
    np.testing.assert_allclose(background.amount_mm[wet], day_mm(lat, lon)[wet], atol=0.02)
    places = project_km(*np.meshgrid(np.arange(25, 84, 0.7), np.arange(-35, 44.5, 0.3)))
    assert KDTree(background.xy_km).query(places)[0].max() < 22


def test_interpolation_does_not_cross_missing_cells_or_holes():
    grid = daily(np.arange(55, 66.0), np.r_[0:20.0, 30:40.0])
    grid.loc[60, 10] = np.nan
    background = read(grid)
    assert_is_the_day(background, 0.02)
    nearest_km, _ = KDTree(background.xy_km).query(project_km([60, 60, 60], [10, 25, 11]))
    assert nearest_km[0] > 50 and nearest_km[1] > 250 and nearest_km[2] < 0.01


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (projected, "Nothing says where.*grid_mapping"),
        (lambda: daily(lon=np.arange(100, 110.0)), "No cell of the grid is in Europe"),
        (lambda: in_km().drop_attrs().pipe(_with_lambert), "Check its coordinates and their units"),
        (lambda: mapped(projected(), {"grid_mapping_name": "mystery"}), "projection is incomplete"),
        (lambda: daily().drop_vars("latitude"), "not on a grid with known coordinates"),
        (lambda: daily().where(False), "Every cell"),
    ],
)
def test_a_grid_that_cannot_be_placed_is_refused(make, message):
    with pytest.raises(InvalidInput, match=message):
        read(make())


def _with_lambert(grid):
    grid.precipitation.attrs["units"] = "mm"
    return grid.assign_attrs(proj4=LAMBERT)


@pytest.mark.skipif(not MET_NORDIC.exists(), reason="needs MET Norway's analysis")
def test_met_nordic():
    background = read_background(MET_NORDIC)
    assert str(background.date) == "2022-08-16"
    to_lambert = Transformer.from_crs(3035, LAMBERT, always_xy=True)
    x_m, y_m = map(xr.DataArray, to_lambert.transform(*background.xy_km.T * 1000))
    with xr.open_dataset(MET_NORDIC) as file:
        cells = file.precipitation.sel(window_end="2022-08-16 06:00").load()
    at_nodes_mm = cells.sel(x=x_m, y=y_m, method="nearest")
    assert np.corrcoef(at_nodes_mm, background.amount_mm)[0, 1] > 0.98
    assert background.amount_mm.mean() == pytest.approx(float(cells.mean()), rel=0.02)
