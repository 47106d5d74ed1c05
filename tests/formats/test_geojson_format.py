import json

import numpy as np
import pyogrio.raw
import pyproj
import pytest
import shapely

from nordrain.formats import FORMATS

write = FORMATS["geojson"].write


def through_gdal(dataset):
    about, _, geometries, columns = pyogrio.raw.read(write(dataset))
    assert about["crs"] == "EPSG:4326"
    return shapely.from_wkb(geometries), dict(zip(about["fields"], columns, strict=True))


def parsed(dataset):
    return json.loads(write(dataset), parse_constant=pytest.fail)


@pytest.mark.parametrize("maker", ["make_points", "make_areas", "make_check"])
def test_gdal_finds_the_same_values(request, by_level, maker):
    dataset = request.getfixturevalue(maker)()
    _, columns = through_gdal(dataset)
    for name, values in by_level(dataset).items():
        np.testing.assert_allclose(columns[name], values, rtol=5e-4)
    assert parsed(dataset).items() >= dataset.attrs.items()


def test_areas_keep_their_outlines_and_ids(make_areas):
    areas = make_areas()
    outlines, _ = through_gdal(areas)
    assert shapely.equals(outlines, areas.geometry.values).all()
    assert outlines[0].exterior.is_ccw and not outlines[0].interiors[0].is_ccw
    features = parsed(areas)["features"]
    assert [feature.get("id", "absent") for feature in features] == ["=1+1", -7, "absent"]
    assert [feature["properties"]["id"] for feature in features] == ["=1+1", -7, None]


def test_a_check_has_longitude_first_and_keeps_a_row_without_a_place(make_check):
    places, columns = through_gdal(make_check())
    expected = [shapely.Point(24.987654321, 60.123456789), shapely.Point(-8.67, 69.65), None]
    assert places.tolist() == expected
    assert columns["verdict"].tolist() == ["suspect", "ok", "untestable"]


def test_a_grid_is_the_centres_of_its_unmasked_cells(make_grid):
    grid = make_grid()
    places, columns = through_gdal(grid)
    assert len(places) == grid.mean_mm.count()
    to_map = pyproj.Transformer.from_crs(4326, 3035, always_xy=True)
    for place, found_mm in zip(places, columns["mean_mm"], strict=True):
        x_m, y_m = to_map.transform(place.x, place.y)
        cell = grid.mean_mm.sel(x=x_m, y=y_m, method="nearest", tolerance=0.1)
        assert found_mm == pytest.approx(cell.item(), rel=5e-4)
