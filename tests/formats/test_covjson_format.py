import json

import numpy as np
import pyproj
import pytest
from covjson_pydantic.coverage import Coverage

from nordrain.formats import FORMATS


def reread(dataset):
    content = FORMATS["covjson"].write(dataset)
    json.loads(content, parse_constant=pytest.fail)
    coverage = Coverage.model_validate_json(content)
    assert list(coverage.parameters) == list(coverage.ranges)
    return coverage


def assert_holds(coverage, expected, axis_names):
    for name, values in expected.items():
        array = coverage.ranges[name]
        assert array.axisNames == axis_names
        found = np.array(array.values, float).reshape(array.shape)
        assert found.shape[-values.ndim :] == values.shape
        np.testing.assert_allclose(found.reshape(values.shape), values, rtol=5e-4)


def hours(times):
    return [f"{time:%d %H %z}" for time in times]


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("shape", [(5, 7), (1, 1)])
def test_a_grid_keeps_its_values_at_their_places(make_grid, by_level, shape, dated):
    grid = make_grid(*shape, dated=dated)
    coverage = reread(grid)
    assert coverage.domain.domainType == "Grid"
    assert coverage.domain.axes.x.values == grid.x.values.tolist()
    assert coverage.domain.axes.y.values == grid.y.values.tolist()
    assert list(coverage.ranges) == list(by_level(grid))
    assert_holds(coverage, by_level(grid), ["t", "y", "x"] if dated else ["y", "x"])


@pytest.mark.parametrize("maker", ["make_grid", "make_points"])
def test_the_axes_are_in_the_order_of_their_system(request, maker):
    reference = reread(request.getfixturevalue(maker)()).domain.referencing[0]
    directions = [axis.direction for axis in pyproj.CRS(reference.system.id).axis_info]
    assert dict(zip(reference.coordinates, directions, strict=True)) == {"x": "east", "y": "north"}


def test_points_keep_their_order_places_and_ids(make_points, by_level):
    points = make_points()
    coverage = reread(points)
    assert coverage.domain.domainType == "MultiPoint"
    assert coverage.domain.axes.composite.values[0] == (24.987654321, 60.123456789)
    assert coverage.ranges["id"].values == ['Tromsø "=1+1"', None, "007"]
    assert_holds(coverage, by_level(points), ["t", "composite"])


def test_a_series_has_a_period_and_a_model_for_each_day(series, by_level):
    coverage = reread(series)
    axes = coverage.domain.axes
    assert coverage.domain.domainType == "PointSeries"
    assert (axes.x.values, axes.y.values) == ([24.5], [60.25])
    assert hours(axes.t.values) == ["01 06 +0000", "02 06 +0000", "04 06 +0000"]
    assert hours(axes.t.bounds[-2:]) == ["03 06 +0000", "04 06 +0000"]
    assert coverage.ranges["model"].values == ["test-1", "test-1", "test-2"]
    assert_holds(coverage, by_level(series), ["t"])


def test_an_answer_describes_itself(make_grid):
    grid = make_grid()
    coverage = reread(grid)
    assert hours(coverage.domain.axes.t.bounds) == ["02 06 +0000", "03 06 +0000"]
    for name, value in grid.attrs.items():
        assert coverage.model_extra[f"nordrain:{name}"] == value
    parameter = coverage.parameters["quantiles_mm_0.05"]
    assert parameter.unit.symbol.value == "mm"
    assert "0.05" in parameter.observedProperty.label["en"]
