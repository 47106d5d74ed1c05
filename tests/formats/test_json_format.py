import json
from decimal import Decimal

import numpy as np
import orjson
import pytest

from nordrain.fields import FIELDS
from nordrain.formats import FORMATS
from nordrain.formats.contents import round_significant


def reread(dataset):
    """Parse with another library than the writer's, refusing NaN and Infinity."""
    return json.loads(FORMATS["json"].write(dataset), parse_constant=pytest.fail)


@pytest.mark.parametrize("shape", [(5, 7), (1, 4), (1, 1)])
def test_a_grid_keeps_its_values_at_their_places(make_grid, shape):
    grid = make_grid(*shape)
    body = reread(grid)
    assert body["x"] == grid.x.values.tolist()
    assert body["y"] == grid.y.values.tolist()
    assert (body["crs"], body["resolution_km"]) == ("EPSG:3035", 1)
    for name in FIELDS:
        np.testing.assert_allclose(np.array(body[name], "f4"), grid[name], rtol=5e-4, strict=True)


def test_masked_cells_are_null(make_grid):
    body = reread(make_grid())
    assert [value is None for value in body["mean_mm"][0]] == [True] * 2 + [False] * 5


def test_a_slice_of_a_grid_can_be_written(make_grid):
    part = make_grid().isel(x=slice(None, None, 2)).transpose("x", "y", ...)
    body = reread(part)
    assert body["x"] == part.x.values.tolist()
    assert np.shape(body["quantiles_mm"]) == (3, 5, 4)


def test_points_keep_their_order_ids_and_every_digit_of_their_places(make_points):
    points = make_points()
    rows = reread(points)["points"]
    assert [row.get("id", "absent") for row in rows] == ['Tromsø "=1+1"', "absent", "007"]
    assert (rows[0]["lat"], rows[0]["lon"]) == (60.123456789, 24.987654321)
    assert [row["elevation_m"] for row in rows] == [1234.5, None, -2.1]
    for name in FIELDS:
        np.testing.assert_allclose([row[name] for row in rows], points[name].T, rtol=5e-4)


@pytest.mark.parametrize("maker", ["make_grid", "make_points", "make_areas", "make_check"])
def test_an_answer_describes_itself(request, maker):
    make = request.getfixturevalue(maker)
    body = reread(make())
    assert body.items() >= make().attrs.items()
    assert body["quantiles"] == [0.95, 0.05, 0.5]
    assert body["thresholds_mm"] == [10, 0.1]
    assert not {"period_start", "period_end"} & reread(make(dated=False)).keys()


def test_what_was_not_asked_for_is_left_out(make_points):
    body = reread(make_points()[["mean_mm"]])
    assert body["points"][1].keys() == {"lat", "lon", "elevation_m", "mean_mm"}
    assert not {"quantiles", "thresholds_mm"} & body.keys()


def test_areas_keep_their_ids_with_their_types(make_areas):
    areas = make_areas()
    rows = reread(areas)["areas"]
    assert [row.get("id") for row in rows] == ["=1+1", -7, None]
    assert [row["area_km2"] for row in rows] == [12345.678901, 0.000025, 80]
    assert rows[0].keys() == {"id", "area_km2", *areas.data_vars}
    for name in areas.data_vars:
        np.testing.assert_allclose([row[name] for row in rows], areas[name].T, rtol=5e-4)


def test_a_check_gives_each_reading_back_unrounded(make_check):
    check = make_check()
    rows = reread(check)["observations"]
    assert [row["precipitation_mm"] for row in rows] == [123.45, 0, None]
    assert [row["verdict"] for row in rows] == ["suspect", "ok", "untestable"]
    assert [row["reason"] for row in rows] == check.reason.values.tolist()
    assert [row["lat"] for row in rows] == [60.123456789, 69.65, None]
    np.testing.assert_allclose([row["exceedance"] for row in rows], check.exceedance.T, rtol=5e-4)


def test_a_series_has_one_object_a_day(series):
    body = reread(series)
    assert (body["lat"], body["lon"]) == (60.25, 24.5)
    assert body["credits"] == series.credits
    assert [day["model"] for day in body["days"]] == ["test-1", "test-1", "test-2"]
    dates = ("date", "period_start", "period_end")
    assert body["days"][2].keys() == {*dates, "model", *FIELDS}
    expected = ["2025-12-04", "2025-12-03T06:00:00Z", "2025-12-04T06:00:00Z"]
    assert [body["days"][2][name] for name in dates] == expected
    for name in FIELDS:
        np.testing.assert_allclose([day[name] for day in body["days"]], series[name].T, rtol=5e-4)


def printed(values):
    rounded = round_significant(np.array(values, np.float32))
    return orjson.dumps(rounded, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def test_rounding_at_the_edges():
    values = [0, -0.0, np.nan, 0.99996, 1000, 123456, 0.1, 0.00123456]
    assert printed(values) == "[0.0,0.0,null,1.0,1000.0,123500.0,0.1,0.001235]"


def test_numbers_of_any_size_are_printed_with_four_digits():
    values = (10 ** np.random.default_rng(0).uniform(-37, 6, 20_000)).astype(np.float32)
    expected = [Decimal(f"{value:.3e}") for value in values.tolist()]
    assert json.loads(printed(values), parse_float=Decimal) == expected
