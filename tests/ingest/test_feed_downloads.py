"""The parsers on files that the providers really sent."""

import datetime as dt
from collections import Counter
from pathlib import Path

import pytest

from nordrain import InvalidInput
from nordrain.providers import fmi, frost, smhi
from nordrain.providers.days import Span
from nordrain.providers.positions import Position

DOWNLOADS = Path(__file__).parents[3] / "shared" / "data" / "downloads"
EVER = Span(dt.date(1850, 1, 1), dt.date(2100, 1, 1))

pytestmark = pytest.mark.skipif(not DOWNLOADS.is_dir(), reason="../shared/data is absent")


def download(name):
    return (DOWNLOADS / name).read_bytes()


def test_smhi_archive():
    readings = smhi.parse_csv(download("smhi_metobs_param5_lund.csv"), EVER)
    days = {str(reading.date): reading for reading in readings if reading.amount_mm is not None}
    assert Counter(reading.flags for reading in days.values()) == {
        ("quality=G",): 47_644,
        ("quality=Y",): 10_217,
    }
    assert {(reading.station, reading.fault) for reading in readings} == {("53430", None)}
    assert (min(days), max(days)) == ("1863-01-02", "2025-07-01")
    assert [days[date].amount_mm for date in ("1863-01-04", "2025-06-27")] == [0.1, 3.3]
    assert days["1974-05-31"].position == Position(55.7089, 13.2026, 73)
    assert days["1974-06-01"].position == Position(55.7089, 13.2026, 50)
    # The file gives two positions for the first six days of December 1992.
    assert days["1992-12-03"].position == Position(55.6930, 13.2290, 25)
    assert days["2025-07-01"].position == Position(55.6932, 13.2251, 26.451)


def test_smhi_latest_months():
    span = Span(dt.date(2026, 9, 1), dt.date(2026, 9, 19))
    readings = smhi.parse_json(download("smhi_param5_latest-months_retyped.json"), span)
    assert {r.date.day: r.amount_mm for r in readings} == {16: 3.2, 17: 1.5, 18: 0, 19: 2.8}
    assert {(r.station, r.position) for r in readings} == {
        ("98230", Position(59.3417, 18.0549, 43.133))
    }


def test_fmi_rain_is_missing_and_other_parameters_are_not_rain():
    readings = fmi.parse_observations(download("fmi_wfs_daily_timevaluepair.xml"))
    assert [(str(r.date), r.amount_mm, r.fault) for r in readings] == [
        (f"2019-01-0{day}", None, None) for day in (2, 3, 4, 5)
    ]
    assert {(r.station, r.position) for r in readings} == {("100946", Position(59.80861, 22.91248))}


def test_fmi_numbers():
    # The station measures no rain, so its temperatures stand in.
    content = download("fmi_wfs_daily_timevaluepair.xml")
    readings = fmi.parse_observations(content.replace(b"rrday", b"x").replace(b"tday", b"rrday"))
    assert [reading.amount_mm for reading in readings] == [3.2, None, None, 1.3]
    assert readings[1].fault == "-2.8 mm is impossible"


def test_frost_observations():
    readings = frost.parse_observations(download("frost_observations_P1D_retyped.json"))
    oslo = {str(r.date): r.amount_mm for r in readings if r.station == "SN18700"}
    assert (oslo["2026-09-15"], oslo["2026-09-16"], len(oslo)) == (1.2, 14.9, 5)
    assert [r.amount_mm for r in readings if r.station == "SN99840"] == [0.4, 0, 0.5, 0, 0]


def test_frost_sources():
    assert frost.parse_sources(download("frost_sources_retyped.json")) == [
        frost.Station("SN18700", "NO", Position(59.9423, 10.72, 94)),
        frost.Station("SN99840", "SJ", Position(78.2453, 15.5015, 28)),
    ]


def test_frost_yearly_sums_are_not_days():
    assert frost.parse_observations(download("frost_observations_P1Y.json")) == []


def test_seklima_is_not_taken_for_smhi():
    with pytest.raises(InvalidInput, match="not SMHI's"):
        smhi.parse_csv(download("seklima_daily.csv"), EVER)
