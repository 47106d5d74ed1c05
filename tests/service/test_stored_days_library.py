"""Stored days from Python, against the model that made them."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from ingest.archive import NoSuchDay, analysis_days
from ingest.archive.days import read_day, read_series
from nordrain import InvalidInput, Limits, TooLarge
from nordrain.geography.projection import unproject
from nordrain.stored.coverage import NotCovered
from nordrain.stored.day import CLIPPED
from service.settings import Settings
from service.stored_days import StoredDays
from standins.stored_days import (
    DATES,
    FIRST,
    LATEST,
    OSLO,
    SKAGERRAK,
    SUSPECT_ID,
    example_gauges,
    filled,
    store,
)

LEVELS = {"quantiles": [0.9, 0.5], "thresholds_mm": [1, 10]}
BOX = (9.0, 58.5, 12.0, 60.5)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, shipped_model):
    return filled(tmp_path_factory.mktemp("days"), shipped_model)


@pytest.fixture(scope="module")
def first(folder):
    return read_day(analysis_days(folder), FIRST)


@pytest.fixture
def gauges(folder):
    return StoredDays(Settings(data_dir=folder)).gauges


# Centres of 12 km cells are centres of the stored 4 km cells too.
@pytest.mark.parametrize("resolution_km", [4, 12])
def test_a_box_is_the_models_own_dataset(first, gauges, shipped_model, resolution_km):
    asked = {"bbox": BOX, "resolution_km": resolution_km, **LEVELS}
    stored, fresh = first.grid(**asked), shipped_model.grid(gauges(FIRST), **asked)
    xr.testing.assert_allclose(stored, fresh, rtol=2e-3, atol=2e-3)
    assert stored.mean_mm.isnull().any() and stored.mean_mm.std() > 0.01
    assert stored.attrs | {"warnings": []} == fresh.attrs | {"warnings": []}
    assert all(stored[name].attrs == fresh[name].attrs for name in fresh.variables)


def test_a_point_has_the_values_of_its_cell(first):
    grid = first.grid(**LEVELS).stack(point=("y", "x")).dropna("point")
    cells = grid.isel(point=slice(None, None, 97))
    lat, lon = unproject(np.stack([cells.x + 1900, cells.y - 1900], axis=-1) / 1000)
    points = first.points(pd.DataFrame({"lat": lat, "lon": lon}), **LEVELS)
    for name in grid.data_vars:
        np.testing.assert_allclose(points[name], cells[name], rtol=1e-5)


def test_a_box_that_reaches_outside_is_cut_and_says_so(first):
    whole, wide = first.grid(), first.grid(bbox=(0, 50, 30, 70))
    xr.testing.assert_equal(wide, whole)
    assert wide.attrs["warnings"] == [*whole.attrs["warnings"], CLIPPED]


@pytest.mark.parametrize(
    ("asked", "error", "hint"),
    [
        ({"bbox": (24, 60, 26, 61)}, NotCovered, "outside the stored map's coverage"),
        ({"bbox": (9.9, 58.25, 10.1, 58.35)}, NotCovered, "at sea"),
        ({"resolution_km": 1}, InvalidInput, "at least the stored map's 4"),
        ({"limits": Limits(max_values=1000)}, TooLarge, "max_values"),
    ],
)
def test_boxes_that_are_refused(first, asked, error, hint):
    with pytest.raises(error, match=hint):
        first.grid(**asked)


def test_a_point_at_sea_is_refused(first):
    with pytest.raises(NotCovered, match=r"lat 58\.3, lon 10 is at sea"):
        first.points(pd.DataFrame([OSLO, SKAGERRAK]))


def test_a_suspect_is_flagged_and_kept(folder, gauges, shipped_model):
    day = read_day(analysis_days(folder))
    check = day.check()
    fresh = shipped_model.check(gauges("latest"), quantiles=check["quantile"].values)
    xr.testing.assert_allclose(check, fresh)
    suspects = check.id.values[check.verdict == "suspect"]
    assert SUSPECT_ID in suspects and day.summary.suspect_count == len(suspects)
    assert day.grid().gauge_amount_mm.max() == gauges("latest").amount_mm.max() == 250


def test_a_days_gauges_carry_their_date_and_credits(gauges):
    assert gauges("latest").date == LATEST
    assert [credit.split()[0] for credit in gauges(FIRST).credits] == ["Norwegian", "Swedish"]
    with pytest.raises(NoSuchDay, match="2025-12-03"):
        gauges(dt.date(2025, 12, 3))


def test_a_series_is_each_days_point_and_a_gap_is_missing(folder):
    maps = analysis_days(folder)
    series = read_series(maps, **OSLO, start=FIRST, end=LATEST, **LEVELS)
    for date in DATES:
        point = read_day(maps, date).points(pd.DataFrame([OSLO]), **LEVELS).isel(point=0)
        for name in point.data_vars:
            np.testing.assert_allclose(series[name].sel(time=f"{date}T06"), point[name], rtol=1e-5)
    assert series.sel(time="2025-12-03T06").isnull().all().to_dataarray().all()
    assert series.attrs["warnings"] == [
        "Missing, since no map is stored: 2025-12-03.",
        "Provisional: 2025-12-04.",
    ]


def test_a_series_spans_a_change_of_region(tmp_path, shipped_model):
    for date, bbox in zip(DATES, [(8, 60, 9, 61), (10, 59, 11, 60)], strict=False):
        store(tmp_path, shipped_model, date, example_gauges()[:1], final=True, analysis_bbox=bbox)
    series = read_series(analysis_days(tmp_path), **OSLO, start=FIRST, end=DATES[1])
    assert series.mean_mm.notnull().values.tolist() == [False, True]
    assert "does not cover the place: 2025-12-01" in series.attrs["warnings"][0]


def test_only_the_days_that_fit_stay_in_memory(folder, first):
    for room_bytes, held in ((1, [False, False, True]), (2 * first.nbytes, [False, True, True])):
        days = StoredDays(Settings(data_dir=folder, loaded_days_bytes=room_bytes))
        editions = [days.edition(date) for date in DATES]
        assert [days.day(edition).summary.date for edition in editions] == list(DATES)
        assert [days.held_day(edition) is not None for edition in editions] == held
