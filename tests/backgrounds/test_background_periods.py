import datetime as dt

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from model_grids import (
    DATE,
    HOURS,
    IN_DAY,
    assert_is_the_day,
    daily,
    era5,
    era5_land,
    hourly,
    labelled,
    meps,
    read,
)

from nordrain import InvalidInput
from nordrain.gauges import Background

SUM_OF_HOURS = "the sum of the 24 steps that end 2025-12-02 07:00 to 2025-12-03 06:00 UTC"
DIFFERENCE = "ends 2025-12-03 06:00 UTC, less the step that ends 2025-12-02 06:00 UTC"
END = pd.Timestamp("2025-12-03 06:00")


def old_cds():
    early = era5().time < np.datetime64("2025-12-02T20")
    versions = xr.concat([era5().where(early), era5().where(~early)], "expver")
    grid = versions.assign_coords(expver=[1, 5]).transpose("time", ...).to_dataset()
    packing = {"scale_factor": 1e-7, "add_offset": 0.002, "_FillValue": -32767}
    grid.tp.encoding = {"dtype": "int16", **packing}
    return grid


def new_cds():
    grid = era5().rename(time="valid_time").to_dataset()
    grid["cp"] = labelled(grid.tp / 3, "cp", "m", long_name="Convective precipitation")
    return grid.assign_coords(number=0, expver=("valid_time", ["0001"] * len(HOURS)))


def from_grib():
    total = labelled(meps().precipitation_amount_acc[:, 0] / 1000, "tp", "m").rename(time="step")
    issued = xr.Variable((), HOURS[0], {"standard_name": "forecast_reference_time"})
    return total.assign_coords(step=HOURS - HOURS[0], valid_time=("step", HOURS), time=issued)


def met_nordic():
    grid = labelled(hourly(), "precipitation_amount", "kg/m^2").to_dataset()
    return grid.assign(forecast_reference_time=HOURS[0]).assign_attrs(title="MET Nordic analysis")


def bounded(values, starts, ends):
    grid = values.to_dataset().assign(edges=(("time", "two"), np.column_stack([starts, ends])))
    grid.time.attrs["bounds"] = "edges"
    grid.time.encoding["units"] = "minutes since 2025-01-01"
    return grid


def stamped_at_the_start():
    starts = HOURS - pd.Timedelta(hours=1)
    return bounded(hourly().assign_coords(time=starts), starts, HOURS)


def three_hourly():
    return labelled(hourly().rolling(time=3).sum()[3::3], "rr", "mm")


def overlapping_sums():
    ends = [END - pd.Timedelta(hours=6), END, END + pd.Timedelta(hours=18)]
    sums = xr.DataArray([2, 1, 3], {"window_end": ends}) * daily()
    return labelled(sums, "precipitation", "mm")


def running_total(name="precipitation", **attributes):
    return labelled(hourly().cumsum("time"), name, "mm", **attributes)


LAYOUTS = {
    "ERA5, old": (old_cds, SUM_OF_HOURS),
    "ERA5, new": (new_cds, SUM_OF_HOURS),
    "ERA5-Land": (era5_land, "restart at 00 UTC"),
    "ERA5-Land, three steps": (lambda: era5_land()[[6, 24, 30]], "restart at 00 UTC"),
    "IFS through cfgrib": (from_grib, DIFFERENCE),
    "MEPS": (meps, DIFFERENCE),
    "accumulated": (lambda: running_total(long_name="accumulated rain"), DIFFERENCE),
    "MET Nordic": (met_nordic, SUM_OF_HOURS),
    "newest first": (lambda: hourly()[::-1], SUM_OF_HOURS),
    "time last": (lambda: hourly().transpose("longitude", "latitude", "time"), SUM_OF_HOURS),
    "just the day": (lambda: hourly()[IN_DAY], SUM_OF_HOURS),
    "flux": (lambda: labelled(hourly() / 3600, "pr", "kg m**-2 s**-1"), "mean rates"),
    "mm/h": (lambda: labelled(three_hourly() / 3, "rain_rate", "mm/h"), "8 steps"),
    "mm/day": (lambda: labelled(hourly() * 24, "pr", "mm day-1"), SUM_OF_HOURS),
    "three-hourly": (three_hourly, "amounts of the 3 h"),
    "bounds": (stamped_at_the_start, SUM_OF_HOURS),
    "running bounds": (
        lambda: bounded(running_total()[1:], HOURS[[0] * 47], HOURS[1:]),
        DIFFERENCE,
    ),
    "overlapping sums": (overlapping_sums, "assumed"),
    "one step": (lambda: daily().assign_coords(time=END), "assumed"),
    "rolling sums": (
        lambda: labelled(hourly().rolling(time=24).sum()[24:], "rr", "mm", long_name="24 h sum"),
        "is the step that ends 2025-12-03 06:00",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("reader", [read, Background.from_grid])
@pytest.mark.parametrize("date", [DATE, None])
def test_every_layout_gives_the_day_and_says_how(layout, reader, date):
    make, account = LAYOUTS[layout]
    background = reader(make(), date=date)
    assert_is_the_day(background)
    assert background.date == DATE
    assert account in background.warnings[0]


def two_days():
    return xr.concat(
        [daily() * 2, daily()], pd.Index([END - pd.Timedelta(days=1), END], name="time")
    )


REFUSED = {
    "an hour is lost": (lambda: era5().drop_isel(time=20), "none ends at 2025-12-02 20:00"),
    "ERA5 every 6 h": (lambda: era5()[::6], "none ends at 2025-12-03 05:00"),
    "one hour of ERA5": (lambda: era5()[[30]], "amounts of the 1 h"),
    "one hour of MET Nordic": (lambda: met_nordic().isel(time=[30]), "amounts of the 1 h"),
    "a short forecast": (lambda: meps().isel(time=slice(28)), "none ends at 2025-12-03 06:00"),
    "a late forecast": (lambda: meps().isel(time=slice(9, None)), "none ends at 2025-12-02 06:00"),
    "calendar days": (lambda: daily().assign_coords(time=END.normalize()), "does not cover"),
    "an hour twice": (lambda: hourly()[[*range(48), 9]], "Several steps end at 2025-12-02 09:00"),
    "amounts or a total": (running_total, "never falls.*long_name.*cell_methods"),
    "a total that falls": (lambda: hourly().rename("precipitation_acc"), "one forecast run"),
    "windows": (lambda: hourly().rename(time="window_end"), "may overlap"),
    "members": (lambda: hourly().expand_dims(number=3), "3 entries along 'number'.*Pick one"),
    "days without times": (lambda: hourly().drop_vars("time"), "48 entries along 'time'"),
    "an unknown unit": (lambda: hourly().assign_attrs(units="K"), "'K'.*Set its units"),
    "no unit": (lambda: hourly().drop_attrs(), "has no units"),
    "a wrong unit": (lambda: daily().assign_attrs(units="m"), "over 1,000 mm.*units"),
    "a timeless rate": (lambda: daily().assign_attrs(units="mm/h"), "rate without times"),
    "two variables": (lambda: xr.merge([era5(), hourly().rename("rr")]), "'tp', 'rr'. Keep only"),
    "no variable": (lambda: daily().rename("snow_depth"), "found: 'snow_depth'"),
    "a model calendar": (
        lambda: hourly().convert_calendar("360_day", align_on="date"),
        "standard calendar|along 'time'",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_be_told_is_refused(case):
    make, message = REFUSED[case]
    with pytest.raises(InvalidInput, match=message) as caught:
        read(make(), date=DATE)
    assert caught.value.faults[0].field == "background"


def test_the_cure_for_rising_amounts_works():
    rising = xr.DataArray(np.arange(24) / 276, {"time": HOURS[IN_DAY]}) * daily()
    assert_is_the_day(read(labelled(rising, "rr", "mm", cell_methods="time: sum")))


def test_steady_rain_is_not_a_running_total():
    assert_is_the_day(read(labelled(daily().expand_dims(time=HOURS) / 24_000, "tp", "m")))


def test_several_days_need_a_date():
    with pytest.raises(InvalidInput, match=r"2 days, from 2025-12-02 to 2025-12-03\. Give date"):
        read(two_days())
    assert_is_the_day(read(two_days(), date=DATE))
    with pytest.raises(InvalidInput, match="does not cover 2026-01-01 06:00 to 2026-01-02 06:00"):
        read(two_days(), date=dt.date(2026, 1, 2))


def test_a_grid_without_times_is_the_day_and_dates_nothing():
    background = read(daily())
    assert_is_the_day(background)
    assert background.date is None and "has no time" in background.warnings[0]


def test_a_cell_that_lacks_one_hour_is_missing():
    grid = hourly()
    grid[15, 2, 3] = grid[2, 5, 5] = np.nan
    background = read(grid)
    assert_is_the_day(background)
    assert len(background) == daily().size - 1
    assert "left out" in background.warnings[1]


def test_rounding_in_a_running_total_is_dry():
    grid = meps()
    grid.precipitation_amount_acc[:, 0, 0, 0] = np.linspace(5, 4.96, len(HOURS))
    background = read(grid)
    assert len(background) == daily().size
    assert background.amount_mm.min() == 0 and not np.signbit(background.amount_mm).any()


@pytest.mark.parametrize("code", [-999, 99_999, np.inf])
def test_an_undeclared_fill_value_is_never_dry(code):
    grid = meps()
    grid.precipitation_amount_acc[:, 0, 0, 0] = code
    with pytest.raises(InvalidInput, match="_FillValue"):
        read(grid)
    background = read(grid, on_invalid="drop")
    assert_is_the_day(background)
    assert len(background) == daily().size - 1


def test_reading_one_step_at_a_time_changes_nothing(monkeypatch):
    monkeypatch.setattr("nordrain.backgrounds.steps.BATCH_VALUES", 1)
    assert_is_the_day(read(era5_land()))
