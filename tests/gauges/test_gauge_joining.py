"""The rows behind a day's gauges, and several sets of gauges as one."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pytest

from nordrain import Gauges, InvalidInput, Limits, TooLarge, read_gauges
from nordrain.gauges import join_gauges

D = dt.date(2025, 12, 3)
HEADER = "id,lat,lon,rr\n"
PUBLIC = "east,60,20,4\ngap,61,11,\ntwin,60,10,1\nbad,62,12,-5\nother,60.0001,10,0.05\n"
OWN = "mine,60.0002,10,8\nfar,65,15,2\n"


def read(rows, **options):
    return read_gauges((HEADER + rows).encode(), on_invalid="drop", **options)


def test_rows_keep_the_input_with_its_gaps_and_twins():
    rows = read(PUBLIC).rows
    assert rows.ids.tolist() == ["east", "gap", "twin", "bad", "other"]
    assert rows.lat.tolist() == [60, 61, 60, 62, 60.0001]
    np.testing.assert_array_equal(rows.amount_mm, [4, np.nan, 1, np.nan, 0.05])
    assert rows.gauge.tolist() == [1, -1, 0, -1, 0]
    assert rows.why_left_out[:3].tolist() == [None, "precipitation_mm is missing.", None]
    assert "negative" in rows.why_left_out[3]


def test_gauges_made_from_arrays_are_their_own_rows():
    own = read(OWN)
    rows = Gauges(own.xy_km, own.amount_mm, own.elevation_m).rows
    np.testing.assert_allclose([rows.lat, rows.lon], [[60.0002, 65], [10, 15]])
    assert (rows.gauge.tolist(), rows.ids.tolist()) == ([0, 1], [None, None])


def test_a_join_is_what_one_table_would_give():
    public = replace(read(PUBLIC, date=D), credits=("SMHI", "FMI"))
    own = replace(read(OWN), credits=("FMI",))
    joined, whole = join_gauges({"the stored day": public, "yours": own}), read(PUBLIC + OWN)
    for name in ("xy_km", "amount_mm", "ids"):
        np.testing.assert_array_equal(getattr(joined, name), getattr(whole, name))
    assert joined.rows.gauge.tolist() == whole.rows.gauge.tolist()
    assert (joined.amount_mm[0], joined.date, joined.credits) == (3, D, ("SMHI", "FMI"))
    assert joined.warnings == (
        *public.warnings,
        "gauge 'mine' in yours is merged with gauge 'other' in the stored day: "
        "gauges within 100 m are averaged.",
    )


def test_a_gauge_without_an_id_is_named_by_its_place():
    joined = join_gauges({"a": read(",60,10,1\n"), "b": read(",60,10,3\n")})
    assert joined.warnings[0].startswith("the gauge at lat 60, lon 10 in b is merged")


def test_an_empty_part_keeps_its_rows():
    joined = join_gauges({"a": read("x,60,10,\n", allow_empty=True), "b": read(OWN)})
    assert joined.rows.gauge.tolist() == [-1, 0, 1]


def test_a_join_needs_one_day_and_keeps_to_the_limit():
    with pytest.raises(InvalidInput, match="2025-12-03 in a and 2025-12-04 in b"):
        join_gauges({"a": read(OWN, date=D), "b": read(OWN, date=D.replace(day=4))})
    with pytest.raises(TooLarge, match="limit is 3"):
        join_gauges({"a": read(OWN), "b": read(PUBLIC)}, limits=Limits(max_gauges=3))
