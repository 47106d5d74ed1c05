import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.spatial import KDTree

from nordrain.errors import InvalidInput, TooLarge
from nordrain.gauges import Gauges
from nordrain.products.check.faults import Fault, fault_odds
from nordrain.products.check.folds import spread_folds
from nordrain.products.check.twins import contradicting_mm

CORNER_KM = np.array([4620, 3900])
SIDE = 10
PLANTED = {
    22: (0, "false zero"),
    27: (200, "decimal slip (x10)"),
    72: (2, "decimal slip (/10)"),
    77: (65, "spike"),
}


@pytest.fixture(scope="module")
def rainy(table_at):
    """About 20 mm at gauges 12 km apart, in rows of ten."""
    random = np.random.default_rng(0)
    xy_km = CORNER_KM + 12 * np.indices((SIDE, SIDE)).reshape(2, -1).T
    return table_at(
        xy_km + random.uniform(-2, 2, xy_km.shape),
        precipitation_mm=random.normal(20, 1.5, len(xy_km)).round(1),
        id=[f"g{index}" for index in range(len(xy_km))],
    )


@pytest.fixture(scope="module")
def messy(rainy, table_at):
    table = rainy.copy()
    table.loc[list(PLANTED), "precipitation_mm"] = [mm for mm, _ in PLANTED.values()]
    table.loc[55, "precipitation_mm"] = np.nan
    extras = [
        table.loc[[4]].assign(id="low twin", precipitation_mm=11),
        table.loc[[94]].assign(id="good twin", precipitation_mm=20),
        table_at(np.add(CORNER_KM, (-150, 0)), id="remote", precipitation_mm=90),
        pd.DataFrame({"id": ["nowhere"], "precipitation_mm": [3]}),
    ]
    return pd.concat([table, *extras], ignore_index=True)


CHOICES = {"quantiles": [0.1, 0.9], "thresholds_mm": [5], "members": 2, "date": "2025-12-03"}


@pytest.fixture(scope="module")
def checked(downscaler, messy):
    return downscaler.check(messy, **CHOICES)


def row(checked, name):
    return checked.isel(observation=list(checked.id.values).index(name))


def test_each_row_is_answered_in_order(downscaler, messy, checked):
    for name in ("id", "lat", "lon", "precipitation_mm"):
        count = -1 if name == "precipitation_mm" else None  # the last row is left out
        np.testing.assert_array_equal(checked[name][:count], messy[name][:count])
    assert checked.quantiles_mm.dims == ("quantile", "observation")
    assert checked.members_mm.dims == ("member", "observation")
    assert checked.exceedance.threshold_mm.values.tolist() == [5]
    assert checked.mean_mm.units == "mm"
    assert checked.attrs == downscaler.points(messy, messy[:1], **CHOICES).attrs


@pytest.mark.parametrize("index", PLANTED)
def test_a_fault_is_named_with_the_reading_and_the_neighbours_view(checked, index):
    reading_mm, name = PLANTED[index]
    found = row(checked, f"g{index}")
    assert found.verdict == "suspect"
    assert f"{name}: it reads {reading_mm} mm" in found.reason.item()
    suggested_mm = float(found.reason.item().split("neighbours suggest ")[1].split()[0])
    assert suggested_mm == pytest.approx(20, abs=4)


def test_only_the_faulty_are_suspect_and_they_mislead_no_prediction(checked):
    suspects = checked.id[checked.verdict == "suspect"].values.tolist()
    assert suspects == [*(f"g{index}" for index in PLANTED), "low twin"]
    np.testing.assert_allclose(checked.mean_mm[: SIDE**2], 20, atol=5)


def test_a_fault_does_not_condemn_the_gauge_next_door(downscaler, rainy):
    next_door = rainy.loc[[44]].assign(lat=rainy.lat[44] + 0.003, precipitation_mm=0, id="blocked")
    checked = downscaler.check(pd.concat([rainy, next_door]))
    assert checked.id[checked.verdict != "ok"].values.tolist() == ["blocked"]


def test_twins_are_judged_one_by_one(checked):
    assert "within 100 m: it reads 11 mm" in row(checked, "low twin").reason.item()
    assert [row(checked, name).verdict for name in ("g4", "g94", "good twin")] == ["ok"] * 3
    assert row(checked, "good twin").nearest_gauge_km > 5


def test_what_cannot_be_tested_is_not_ok(checked):
    untestable = checked.isel(observation=checked.verdict == "untestable")
    assert untestable.id.values.tolist() == ["g55", "remote", "nowhere"]
    missing, remote, nowhere = untestable.reason.values
    assert missing == "precipitation_mm is missing."
    assert "within 100 km" in remote
    assert nowhere == "lat is missing."
    assert np.isnan(untestable.mean_mm).values.tolist() == [False, False, True]
    assert untestable.nearest_gauge_km[1] == pytest.approx(150, abs=5)


def test_the_order_of_the_rows_changes_nothing(downscaler, messy, checked):
    order = np.random.default_rng(1).permutation(len(messy))
    shuffled = downscaler.check(messy.iloc[order], **CHOICES)
    xr.testing.assert_allclose(shuffled, checked.isel(observation=order), rtol=1e-3)


def test_a_dry_day_is_ok_but_for_a_spike(downscaler, rainy):
    table = rainy.assign(precipitation_mm=0.0)
    table.loc[[11, 18, 66], "precipitation_mm"] = 0.05, 0.8, 30
    checked = downscaler.check(table, fields=["mean_mm"])
    assert checked.id[checked.verdict != "ok"].values.tolist() == ["g66"]
    assert "spike" in checked.reason[66].item()
    assert set(checked) == {"mean_mm", "nearest_gauge_km", "precipitation_mm", "verdict", "reason"}


@pytest.mark.parametrize(
    ("east_km", "amounts_mm", "verdicts"),
    [
        ([0], [5], ["untestable"]),
        ([0, 10], [5, 90], ["untestable"] * 2),
        ([0, 0], [5, 5], ["untestable"] * 2),
        ([0, 0], [0, 12], ["suspect"] * 2),
        ([0, 10, 20, 30], [5, 6, 400, 5], ["ok", "ok", "suspect", "ok"]),
    ],
)
def test_tiny_networks(downscaler, table_at, east_km, amounts_mm, verdicts):
    table = table_at(CORNER_KM + np.outer(east_km, (1, 0)), precipitation_mm=amounts_mm)
    checked = downscaler.check(table)
    assert checked.verdict.values.tolist() == verdicts
    assert np.isnan(checked.mean_mm).all() == (max(east_km) == 0)


def test_a_dropped_row_is_untestable_with_its_fault(downscaler, rainy):
    table = rainy[:6].assign(elevation_m=[1e9, 100, 100, 100, 100, 100])
    table.loc[1, "lat"] = 5
    with pytest.raises(InvalidInput, match="outside Europe"):
        downscaler.check(table)
    checked = downscaler.check(table, on_invalid="drop")
    assert checked.verdict.values.tolist() == ["untestable"] * 2 + ["ok"] * 4
    assert "not a height" in checked.reason[0].item()
    assert "outside Europe" in checked.reason[1].item()
    assert 5 < checked.mean_mm[0] < 40


def test_a_background_informs_the_predictions(downscaler, rainy):
    few = rainy[::33]
    gauges = Gauges.from_table(few)
    uneven, even = (
        downscaler.check(gauges, background=rainy.assign(precipitation_mm=mm)).mean_mm
        for mm in (rainy.precipitation_mm.where(rainy.index.isin(few.index), 60), 20)
    )
    assert not np.allclose(uneven, even, rtol=0.01)


def test_refusals(downscaler, rainy):
    with pytest.raises(InvalidInput, match="no usable gauge to check"):
        downscaler.check(None, background=rainy)
    with pytest.raises(TooLarge, match="max_members"):
        downscaler.check(rainy, members=10**6)


def test_folds_part_nearest_neighbours():
    xy_km = np.random.default_rng(0).uniform(0, 500, (1000, 2))
    folds = spread_folds(xy_km)
    nearest = KDTree(xy_km).query(xy_km, k=2)[1][:, 1]
    assert (folds == folds[nearest]).mean() < 0.01
    assert np.bincount(folds).max() < 300


def test_odds_by_hand():
    """Wet 9 times in 10, and then exponential with a mean of 10 mm."""
    expected = xr.Dataset(
        {"wet_probability": 0.9, "gamma_shape": 1.0, "gamma_scale_mm": 10.0}
    ).expand_dims(point=3)
    odds = fault_odds(np.array([0, 100, 2.0]), expected)
    assert odds[:, 0] == pytest.approx([9 * np.exp(-0.1), 0, 0, 0])
    assert odds[Fault.TIMES_TEN, 1] == pytest.approx(np.exp(9) / 10, rel=1e-3)
    assert odds[Fault.A_TENTH, 2] == pytest.approx(10 * np.exp(-1.8), rel=1e-3)


@pytest.mark.parametrize(
    ("amounts_mm", "doubt", "contradicting"),
    [
        ([10, 8], [1, 2], [np.nan, np.nan]),
        ([0, 0.8], [1, 2], [np.nan, np.nan]),
        ([10, 4], [1, 2], [np.nan, 10]),
        ([10, 4], [2, 1], [4, np.nan]),
        ([10, 4, 10], [2, 1, 2], [np.nan, 10, np.nan]),
        ([10, 4], [np.nan, np.nan], [4, 10]),
    ],
)
def test_which_twin_is_believed(amounts_mm, doubt, contradicting):
    gauge = np.zeros(len(doubt), int)
    found = contradicting_mm(np.array(amounts_mm, float), gauge, np.array(doubt, float))
    np.testing.assert_array_equal(found, contradicting)


def test_the_example_in_the_docs_runs():
    page, names = (Path(__file__).parents[2] / "docs/check.md").read_text(), {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert (names["checked"].verdict == "ok").mean() > 0.9
