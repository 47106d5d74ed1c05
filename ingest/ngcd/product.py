"""What NGCD is: its grid, its years and its credit."""

import datetime as dt

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ingest.ngcd_amounts import GRID
from nordrain.errors import InvalidInput
from nordrain.geography import projection
from nordrain.providers.days import DAY, Span
from nordrain.request import DAY_ENDS

FIRST_DAY = dt.date(1961, 1, 1)
CREDIT = "Nordic Gridded Climate Dataset (NGCD), MET Norway, CC BY 4.0"
LONG_NAME = "Daily precipitation, interpolated from gauges"
_MISSING = np.broadcast_to(np.float32("nan"), GRID.shape)


def day_dataset(date: dt.date, amount_mm: NDArray[np.float32] = _MISSING) -> xr.Dataset:
    """Label a day's amounts, north first, as the library labels its own grids."""
    return xr.Dataset(
        {"precipitation": (("y", "x"), amount_mm, {"long_name": LONG_NAME, "units": "mm"})},
        coords={
            "y": ("y", GRID.y_km * 1000, {"units": "m"}),
            "x": ("x", GRID.x_km * 1000, {"units": "m"}),
        },
        attrs={
            "crs": projection.CRS,
            "resolution_km": GRID.resolution_km,
            "credits": [CREDIT],
            "period_start": f"{date - DAY}{DAY_ENDS}",
            "period_end": f"{date}{DAY_ENDS}",
        },
    )


def today() -> dt.date:
    return dt.datetime.now(dt.UTC).date()


def days_between(start: dt.date, end: dt.date) -> list[dt.date]:
    """Both ends included."""
    if start > end:
        raise InvalidInput(f"The start, {start}, is after the end, {end}. Exchange them.")
    last = dt.date(today().year, 12, 31)
    if start < FIRST_DAY or end > last:
        raise InvalidInput(f"NGCD has no such days. Give dates from {FIRST_DAY} to {last}.")
    return list(Span(start, end))
