"""Grids laid out as weather centres deliver them, around one lopsided day."""

import datetime as dt
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from nordrain.gauges import read_background
from nordrain.geography.projection import unproject

DATE = dt.date(2025, 12, 3)
HOURS = pd.date_range("2025-12-02", "2025-12-03 23:00", freq="h")
IN_DAY = (HOURS > "2025-12-02 06:00") & (HOURS <= "2025-12-03 06:00")
LAT, LON = np.arange(63, 58.9, -0.25), np.arange(20, 28.1, 0.25)

_showers = np.random.default_rng(0).uniform(0.1, 1, len(HOURS))
SHARES = xr.DataArray(_showers / _showers[IN_DAY].sum(), {"time": HOURS})
"""Of the day's amount, in the hour before each time. Any other 24 of them sum to another total."""


def day_mm(lat, lon):
    return 20 + 2 * (lat - 60) + 0.5 * (lon - 20)


def daily(lat=LAT, lon=LON):
    lat, lon = xr.DataArray(lat, {"latitude": lat}), xr.DataArray(lon, {"longitude": lon})
    amount_mm = day_mm(lat, (lon + 180) % 360 - 180).clip(0)
    return amount_mm.rename("precipitation").assign_attrs(units="mm")


def hourly():
    return labelled(SHARES * daily(), "precipitation", "mm")


def labelled(values, name, units, **attributes):
    return values.drop_attrs(deep=False).rename(name).assign_attrs(units=units, **attributes)


def era5():
    return labelled(hourly() / 1000, "tp", "m", long_name="Total precipitation")


def era5_land():
    runs = (HOURS - pd.Timedelta(hours=1)).date
    totals = [era5()[runs == run].cumsum("time") for run in sorted(set(runs))]
    return labelled(xr.concat(totals, "time"), "tp", "m", long_name="Total precipitation")


def meps():
    total = (hourly().cumsum("time") - hourly()[0].values).expand_dims("height0", 1)
    total = labelled(
        total,
        "precipitation_amount_acc",
        "kg/m^2",
        standard_name="precipitation_amount",
        long_name="Accumulated total precipitation",
    )
    snow = labelled(total / 2, "snowfall_amount_acc", "kg/m^2", long_name="Solid precipitation")
    return xr.Dataset({total.name: total, snow.name: snow, "forecast_reference_time": HOURS[0]})


def as_netcdf(grid, **options):
    with tempfile.TemporaryDirectory() as folder:
        grid.to_netcdf(Path(folder, "grid.nc"), **options)
        return Path(folder, "grid.nc").read_bytes()


def read(grid, **options):
    return read_background(as_netcdf(grid), **options)


def assert_is_the_day(background, within_mm=0.01):
    assert len(background) > 20
    expected_mm = day_mm(*unproject(background.xy_km)).clip(0)
    np.testing.assert_allclose(background.amount_mm, expected_mm, atol=within_mm)
