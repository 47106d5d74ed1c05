from dataclasses import replace

import pandas as pd
import pytest

from nordrain import Downscaler, InvalidInput, Limits, TooLarge
from nordrain.inference import forward

POINT = pd.DataFrame({"lat": [60.0], "lon": [10.0]})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"quantiles": [50]}, "quantiles has 50"),
        ({"quantiles": 0.5}, "quantiles must be a list"),
        ({"thresholds_mm": [float("nan")]}, "thresholds_mm has nan"),
        ({"members": -1}, "members must be a whole number"),
        ({"seed": 1.5}, "seed must be a whole number"),
        ({"fields": ["rain"]}, "unknown 'rain'"),
        ({"fields": ["members_mm"]}, "needs members"),
        ({"date": "3/12/2025"}, "Write it as"),
        ({"bbox": (59, 10, 60, 11)}, "outside Europe"),
        ({"bbox": (11, 59, 10, 60)}, "west < east"),
        ({"bbox": "sweden"}, "not four numbers"),
        ({"date": "0001-01-01"}, "no day ends"),
        ({"background": "era5.nc"}, "read_background"),
        ({"resolution_km": None}, "whole number from 1"),
        ({"resolution_km": 0.5}, "whole number from 1"),
    ],
)
def test_a_bad_option_is_named(downscaler, gauges, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        downscaler.grid(gauges, **options)


def test_nothing_to_go_on_is_an_error(downscaler):
    with pytest.raises(InvalidInput, match="no usable gauge"):
        downscaler.points(None, POINT)


def test_a_refused_grid_names_a_resolution_that_fits(downscaler, gauges):
    strict = replace(downscaler, limits=Limits(max_values=100_000))
    with pytest.raises(TooLarge, match=r"100,000.*resolution_km to 16"):
        strict.grid(gauges, bbox="nordic")
    assert strict.grid(gauges, bbox="nordic", resolution_km=16).mean_mm.size <= 12_500


def test_points_times_members_are_limited(downscaler, gauges):
    with pytest.raises(TooLarge, match="at most 2,000 points"):
        downscaler.points(gauges, pd.concat([POINT] * 2001), members=1000)


def test_crowds_of_points_among_crowds_of_gauges_are_refused(downscaler, table_at, monkeypatch):
    monkeypatch.setattr(forward, "MAX_PAIRS", 10_000)
    crowd = table_at([[4400 + i / 5, 4000 + j / 5] for i in range(15) for j in range(15)])
    with pytest.raises(TooLarge, match="50,625 pairs"):
        downscaler.points(crowd.assign(precipitation_mm=1.0), crowd)


def test_an_absent_device_is_named():
    with pytest.raises(InvalidInput, match="no device 'cuda:99'"):
        Downscaler.load(device="cuda:99")


def test_a_date_may_come_straight_from_a_dataframe(downscaler, gauges):
    date = pd.to_datetime(["2025-12-03"]).to_numpy()[0]
    assert downscaler.points(gauges, POINT, date=date).period_end == "2025-12-03T06:00:00Z"


def test_a_map_of_open_sea_says_why_it_is_empty(downscaler, gauges):
    assert "masked" in downscaler.grid(gauges, bbox=(2, 56, 2.5, 56.5)).warnings[-1]
    assert not downscaler.grid(gauges, bbox=(2, 56, 2.5, 56.5), mask=False).warnings


@pytest.mark.parametrize(("lat", "warned"), [(60.2, False), (48.0, True)])
def test_a_background_of_another_region_is_pointed_out(downscaler, gauges, lat, warned):
    background = POINT.assign(lat=lat, precipitation_mm=1.0)
    warnings = downscaler.points(gauges, POINT, background=background).warnings
    assert any("background covers none" in line for line in warnings) == warned
