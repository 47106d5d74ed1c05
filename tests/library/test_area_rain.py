"""Areas against the grid's own cells, weighted by an independent overlay."""

import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
import xarray as xr
from shapely import MultiPolygon, Point, Polygon, box

import nordrain
from nordrain import Areas, Gauges, InvalidInput, Limits, TooLarge
from nordrain.geography.projection import unproject
from nordrain.inference import targets
from nordrain.options import AreaOptions
from nordrain.products.areas.cover import Cover

ASKED = {"members": 6, "seed": 3, "date": "2025-12-03"}
SHAPES_KM = {
    "lopsided": Polygon([(4340.2, 4020.7), (4371.9, 4027.1), (4349.5, 4049.3)]),
    "with a hole": Point(4352, 4030).buffer(9).difference(Point(4354, 4031).buffer(4.2)),
    "two parts": MultiPolygon([box(4341.5, 4041, 4344, 4044.2), box(4366, 4040.1, 4372.7, 4048)]),
    "inside a cell": box(4360.2, 4035.6, 4360.21, 4035.61),
    "small, on a corner": box(4359.9, 4031.95, 4360.3, 4032.1),
    "whole cells": box(4352, 4024, 4355, 4026),
}


def in_degrees(shapes_km):
    return list(shapely.transform(list(shapes_km), lambda xy: np.c_[unproject(xy)[::-1]]))


@pytest.fixture(scope="module")
def areas():
    return Areas.from_geojson(in_degrees(shapely.segmentize(list(SHAPES_KM.values()), 0.5)))


@pytest.fixture(scope="module")
def cells(downscaler, gauges, areas):
    bbox = tuple(shapely.total_bounds(areas.geometries))
    return downscaler.grid(gauges, bbox=bbox, mask=False, **ASKED).stack(cell=("y", "x"))


@pytest.fixture(scope="module")
def thresholds_mm(cells):
    return np.quantile(cells.members_mm, [0.9, 0.5, 0.7]).round(2).tolist()


@pytest.fixture(scope="module")
def answer(downscaler, gauges, areas, thresholds_mm):
    return downscaler.areas(gauges, areas, thresholds_mm=thresholds_mm, **ASKED)


@pytest.mark.parametrize("index", range(len(SHAPES_KM)), ids=list(SHAPES_KM))
def test_an_area_is_its_cells_weighted_by_cover(answer, cells, thresholds_mm, index):
    shape, ours = list(SHAPES_KM.values())[index], answer.isel(area=index)
    x_km, y_km = cells.x.values / 1000, cells.y.values / 1000
    squares = shapely.box(x_km - 0.5, y_km - 0.5, x_km + 0.5, y_km + 0.5)
    shares = shapely.area(shapely.intersection(squares, shape)) / shape.area
    assert shares.sum() == pytest.approx(1)
    assert ours.area_km2 == pytest.approx(shape.area, rel=1e-4)
    for name in ("mean_mm", "members_mm", "nearest_gauge_km"):
        np.testing.assert_allclose(ours[name], cells[name].values @ shares, rtol=1e-3, atol=1e-4)

    members_mm, levels_mm = cells.members_mm.values, np.array(thresholds_mm)[:, None]
    assert members_mm.std() > 0.1
    np.testing.assert_allclose(ours.exceedance, (members_mm @ shares > levels_mm).mean(1))
    peak_mm = members_mm[:, shares > 1e-3 * shares.max()].max(1)
    np.testing.assert_allclose(ours.exceedance_anywhere, (peak_mm > levels_mm).mean(1))


def test_an_area_does_not_depend_on_the_others_or_on_later_members(
    downscaler, gauges, areas, answer, monkeypatch
):
    monkeypatch.setattr(targets, "BLOCK_TILES", 3)
    far = [box(-22, 64, -21.9, 64.1), box(25, 68, 25.1, 68.1)]
    other = downscaler.areas(gauges, [*far, *areas.geometries[2::-1]], **ASKED | {"members": 9})
    other = other.isel(area=[4, 3, 2], member=slice(6))
    for name in other.data_vars:
        np.testing.assert_allclose(other[name], answer[name][..., :3], rtol=1e-3, atol=1e-4)


def test_members_agree_with_the_mean_and_give_the_quantiles(downscaler, gauges):
    wet = in_degrees([box(4490, 4130, 4530, 4160)])
    answer = downscaler.areas(gauges, wet, members=999, quantiles=[0.95, 0.05]).isel(area=0)
    assert answer.mean_mm > 2
    assert answer.members_mm.mean() == pytest.approx(float(answer.mean_mm), rel=0.05)
    np.testing.assert_allclose(answer.quantiles_mm, np.sort(answer.members_mm)[[949, 49]], 1e-6)
    assert answer.warnings == []


def test_sea_and_islands_get_100_members_and_keep_their_ids(downscaler, gauges):
    shapes = {"open Baltic": box(18.4, 56, 18.5, 56.1), 7: box(18.4, 57.4, 18.5, 57.5)}
    features = [{"id": id, "geometry": shape} for id, shape in shapes.items()]
    answer = downscaler.areas(gauges, features, quantiles=[0.5, 0.999], fields=["members_mm"])
    assert list(answer.data_vars) == ["members_mm", "nearest_gauge_km"]
    assert answer.members_mm.dims == ("member", "area")
    assert answer.members_mm.count() == 200
    assert answer.id.values.tolist() == list(shapes)
    assert shapely.equals(answer.geometry.values, list(shapes.values())).all()


def test_a_quantile_beyond_the_members_is_flagged(downscaler, gauges, areas):
    (warning,) = downscaler.areas(gauges, areas, members=9, quantiles=[0.1, 0.95]).warnings
    assert "9 members cannot resolve the quantile 0.95" in warning


def test_cells_are_found_once_for_any_number_of_days(
    downscaler, gauges, areas, answer, monkeypatch
):
    monkeypatch.delattr(Cover, "of")
    sent_to_a_worker = pickle.loads(pickle.dumps(areas))
    again = downscaler.areas(gauges, sent_to_a_worker, members=0)
    xr.testing.assert_allclose(again.mean_mm.variable, answer.mean_mm.variable)


def test_the_gauges_credits_join_the_models(downscaler, gauges, areas, answer):
    credited = replace(Gauges.from_table(gauges), credits=("Gauges: SMHI",))
    credits = downscaler.areas(credited, areas, members=0).credits
    assert credits == ["Gauges: SMHI", *answer.credits]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"members": 0, "thresholds_mm": [1]}, "come from members"),
        ({"fields": ["gamma_shape"]}, "Choose from mean_mm, "),
        ({"fields": ["exceedance_anywhere"]}, "needs thresholds_mm"),
    ],
)
def test_bad_choices_name_the_cure(downscaler, gauges, areas, choices, message):
    with pytest.raises(InvalidInput, match=message):
        downscaler.areas(gauges, areas, **choices)


def test_too_much_work_is_refused_before_any_is_done(downscaler, gauges):
    areas = Areas.from_geojson(box(10, 60, 11, 61))
    limits = Limits(max_area_values=areas.cell_count * 150)
    limits.admit_areas(areas, AreaOptions(members=150))
    with pytest.raises(TooLarge, match=r"max_area_values.*at most 150 members"):
        replace(downscaler, limits=limits).areas(gauges, areas, members=151)
    assert "cover" not in vars(areas)
    assert areas.area_km2[0] < len(areas.cover.cells) < areas.cell_count


def test_the_areas_example_in_the_docs_runs(downscaler, gauges):
    text = (Path(__file__).parents[2] / "docs/library.md").read_text()
    names = {"nordrain": nordrain, "downscaler": downscaler, "gauges": gauges}
    exec(re.search(r"## Areas\s+```python\n(.*?)```", text, re.DOTALL)[1], names)
    assert names["rain"].id.values.tolist() == ["Nordmarka"]
