"""JSON records and DataFrames: what is accepted, what is listed and what is refused."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nordrain import InvalidInput, Limits, TooLarge
from nordrain.gauges import Background, Gauges, Points
from nordrain.geography.projection import project_km

OSLO = {"lat": 59.94, "lon": 10.72, "precipitation_mm": 3.2}
HELSINKI = {"lat": 60.18, "lon": 24.94, "precipitation_mm": 0}

BAD_VALUES = [
    ("precipitation_mm", float("nan"), "NaN, not a finite number"),
    ("precipitation_mm", json.loads("1e999"), "not a finite number"),
    ("precipitation_mm", 10**5000, "not a finite number"),
    ("precipitation_mm", True, "true, not a number"),
    ("precipitation_mm", "3.2", "without quotes"),
    ("precipitation_mm", [1, [2]], "a list, not a number"),
    ("precipitation_mm", {"mm": 1}, "an object, not a number"),
    ("precipitation_mm", -0.5, "negative"),
    ("precipitation_mm", -1, "Finnish"),
    ("precipitation_mm", 1000.1, "1,000 mm"),
    ("lat", -33.9, "outside Europe"),
    ("lon", 151.2, "outside Europe"),
    ("lon", False, "false, not a number"),
    ("elevation_m", -9999, "unknown"),
    ("elevation_m", -99, "unknown"),
    ("elevation_m", 9999, "unknown"),
    ("id", ["a"], "not an id"),
    ("id", True, "not an id"),
    ("id", "\ud800", "not an id"),
    ("rain", 1, "Name it precipitation_mm"),
    ("colour", "red", "Remove it"),
]
BAD_IDS = [f"{field}-{words}" for field, _, words in BAD_VALUES]


def test_records_and_frames_give_the_same_gauges():
    records = [HELSINKI | {"id": 7}, OSLO | {"id": "007", "elevation_m": 94}]
    for table in (records, pd.DataFrame(records)):
        gauges = Gauges.from_table(table)
        np.testing.assert_array_equal(gauges.xy_km, project_km([59.94, 60.18], [10.72, 24.94]))
        np.testing.assert_array_equal(gauges.elevation_m, [94, np.nan])
        assert gauges.amount_mm.tolist() == [3.2, 0]
        assert gauges.ids.tolist() == ["007", "7"]
        assert (gauges.date, gauges.warnings) == (None, ())


@pytest.mark.parametrize(("field", "value", "words"), BAD_VALUES, ids=BAD_IDS)
def test_a_bad_value_is_refused_or_dropped_by_row_and_field(field, value, words):
    records = [HELSINKI, OSLO | {field: value}]
    with pytest.raises(InvalidInput, match=words) as error:
        Gauges.from_table(records)
    (fault,) = error.value.faults
    assert (fault.row, fault.field) == (1, field)
    assert fault.message.encode().startswith(b"observations[1]")

    gauges = Gauges.from_table(records, on_invalid="drop")
    assert gauges.amount_mm.tolist() == [0]
    (warning,) = gauges.warnings
    assert warning.startswith("observations[1]")
    assert words in warning


@pytest.mark.parametrize("field", ["lat", "lon", "precipitation_mm"])
def test_null_is_missing_and_listed_but_an_absent_key_is_an_error(field):
    gauges = Gauges.from_table([OSLO, HELSINKI | {"id": "h", field: None}])
    assert gauges.amount_mm.tolist() == [3.2]
    assert gauges.warnings == (f"observations[1] (id 'h') is left out: {field} is missing.",)
    with pytest.raises(InvalidInput, match=f"{field} is absent"):
        Gauges.from_table([OSLO, {key: HELSINKI[key] for key in HELSINKI if key != field}])


@pytest.mark.parametrize(
    "dtype", [float, "float32", "Float64", "double[pyarrow]", object, "string"]
)
def test_a_frames_own_missing_value_is_missing(dtype):
    frame = pd.DataFrame([OSLO, HELSINKI], index=[10, 10]).assign(note="ignored")
    frame["precipitation_mm"] = pd.array([2.5, None], dtype=dtype)
    gauges = Gauges.from_table(frame)
    assert gauges.amount_mm.tolist() == [2.5]
    assert gauges.warnings == ("observations.iloc[1] is left out: precipitation_mm is missing.",)


@pytest.mark.parametrize("amounts", [[True, False], [1, np.inf], pd.to_timedelta([1, 2], "D")])
def test_a_frame_of_other_things_than_amounts_is_refused(amounts):
    with pytest.raises(InvalidInput, match=r"not a (finite )?number"):
        Gauges.from_table(pd.DataFrame([OSLO, HELSINKI]).assign(precipitation_mm=amounts))


def test_a_frames_index_and_header_spellings_are_used():
    frame = pd.DataFrame({"Station": [5.0], "Latitude": [60], "lng": [10], "RR": [2]})
    gauges = Gauges.from_table(frame.set_index(["Station", "Latitude"]))
    assert (gauges.ids.tolist(), gauges.amount_mm.tolist()) == (["5"], [2])


@pytest.mark.parametrize(
    ("given_mm", "used_mm"),
    [(0.09, 0), (-0.0, 0), (0.1, 0.1), (np.float32(0.3) - np.float32(0.2), 0.1), (1000, 1000)],
)
def test_only_traces_are_changed(given_mm, used_mm):
    (amount_mm,) = Gauges.from_table([OSLO | {"precipitation_mm": given_mm}]).amount_mm
    assert amount_mm == pytest.approx(used_mm, abs=1e-7)
    assert not np.signbit(amount_mm)


@pytest.mark.parametrize(("lat", "lon"), [(10.72, 59.94), (30.1, 70.4), (-21.9, 64.1)])
def test_swapped_coordinates_are_named(lat, lon):
    with pytest.raises(InvalidInput, match="swapped"):
        Gauges.from_table([OSLO | {"lat": lat, "lon": lon}])


def test_a_place_that_fits_both_ways_follows_the_other_rows():
    rhodes = OSLO | {"lat": 28.2, "lon": 36.4}
    swapped = [row | {"lat": row["lon"], "lon": row["lat"]} for row in (OSLO, HELSINKI)]
    assert len(Gauges.from_table([rhodes, OSLO])) == 2
    with pytest.raises(InvalidInput, match="No usable gauge"):
        Gauges.from_table([rhodes, *swapped], on_invalid="drop")


@pytest.mark.parametrize("records", [[], [OSLO | {"precipitation_mm": None}], [None, 3]])
def test_no_usable_gauge_is_an_error_unless_allowed(records):
    with pytest.raises(InvalidInput, match="No usable gauge"):
        Gauges.from_table(records, on_invalid="drop")
    gauges = Gauges.from_table(records, on_invalid="drop", allow_empty=True)
    assert gauges.xy_km.shape == (0, 2)
    assert len(gauges.warnings) == len(records)


def test_only_the_first_faults_are_spelled_out():
    with pytest.raises(InvalidInput, match="and 995 more") as error:
        Gauges.from_table([OSLO | {"lat": "x" * 10_000}] * 1000)
    assert len(error.value.faults) == 100
    assert len(str(error.value)) < 1000


def test_an_unknown_policy_is_refused():
    with pytest.raises(InvalidInput, match="on_invalid"):
        Gauges.from_table([OSLO], on_invalid="skip")


@pytest.mark.parametrize("kind", [Gauges, Points, Background])
def test_limits_come_before_any_look_at_the_rows(kind):
    limits = Limits(max_gauges=2, max_points=2, max_background_points=2)
    assert len(kind.from_table(pd.DataFrame([OSLO, HELSINKI]), limits=limits)) == 2
    with pytest.raises(TooLarge, match="limit is 2"):
        kind.from_table([None] * 3, limits=limits)


def test_points_keep_their_order_and_repeats():
    places = [{"lat": 60, "lon": 25, "id": 1}, {"lat": 59, "lon": 10}, {"lat": 60, "lon": 25}]
    points = Points.from_table(places)
    assert points.lon.tolist() == [25, 10, 25]
    assert points.ids.tolist() == [1, None, None]


@pytest.mark.parametrize(
    ("places", "words"),
    [([], "no points"), ([{"lat": None, "lon": 9}], r"points\[0\]: lat is missing"), ({}, "list")],
)
def test_points_are_never_dropped(places, words):
    with pytest.raises(InvalidInput, match=words):
        Points.from_table(places)


def test_a_background_is_neither_merged_nor_thresholded():
    rows = [OSLO, OSLO | {"precipitation_mm": 0.02}, OSLO | {"precipitation_mm": None}]
    background = Background.from_table(rows)
    assert background.amount_mm.tolist() == [0.02, 3.2]
    assert background.warnings == ("background[2] is left out: precipitation_mm is missing.",)


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)
KEYS = st.sampled_from(["lat", "lon", "precipitation_mm", "elevation_m", "id", "date", "x"])


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.dictionaries(KEYS, JSON_VALUES, max_size=2).map(OSLO.__or__) | JSON_VALUES))
def test_any_json_is_either_used_or_listed(records):
    gauges = Gauges.from_table(records, date="2025-12-03", on_invalid="drop", allow_empty=True)
    assert len(gauges) + len(gauges.warnings) == len(records)
    assert np.isfinite(gauges.xy_km).all()
    assert ((gauges.amount_mm >= 0) & (gauges.amount_mm <= 1000)).all()
