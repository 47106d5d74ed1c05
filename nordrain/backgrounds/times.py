"""A grid's time axis, as the file gives it."""

import datetime as dt
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from nordrain.backgrounds.refusals import admit_chunks, invalid, quoted
from nordrain.backgrounds.variables import attribute

Minutes = NDArray[np.int64]
"""Since 1970, in UTC."""

# In minutes, as are all of a grid's times.
HOUR = 60
DAY = 24 * HOUR
DAY_ENDS = 6 * HOUR

_EPOCH = dt.date(1970, 1, 1)


@dataclass(frozen=True)
class TimeAxis:
    name: str
    dim: Hashable | None
    """None if there is one step, and no dimension for it."""
    stamps: Minutes
    bounds: Minutes | None
    """(step, 2)"""
    issued: int | None
    """When the forecast starts, if it is one."""


def find_time(dataset: xr.Dataset, variable: xr.DataArray) -> TimeAxis | None:
    times = [
        candidate
        for candidate in map(dataset.__getitem__, dataset.variables)
        if candidate.ndim <= 1 and set(candidate.dims) <= set(variable.dims) and _is_time(candidate)
    ]
    references = [time for time in times if _is_reference(time)]
    valid = [time for time in times if not _is_reference(time)]
    if not valid:
        if references:
            raise invalid(
                "The grid says when its forecast starts, but not when each step is valid. "
                "Keep one forecast, with a time or valid_time coordinate."
            )
        return None
    time = max(valid, key=lambda time: (time.name == "valid_time", time.ndim, time.name == "time"))
    stamps, bounds = _minutes(time, time), None
    if not len(stamps):
        raise invalid(f"{quoted(time.name)} has no steps. Give a file that covers the day.")
    if (name := attribute(time, "bounds")) in dataset.variables:
        edges = dataset[name]
        if edges.size != 2 * time.size or not set(time.dims) <= set(edges.dims):
            raise invalid(f"{quoted(name)} must hold a start and an end for each time.")
        bounds = np.sort(_minutes(edges.transpose(*time.dims, ...), time).reshape(-1, 2))
    issued = next((int(_minutes(at, at)[0]) for at in references if at.size == 1), None)
    return TimeAxis(str(time.name), time.dims[0] if time.ndim else None, stamps, bounds, issued)


def end_of(date: dt.date) -> int:
    return (date - _EPOCH).days * DAY + DAY_ENDS


def date_of(minute: int) -> dt.date:
    return _EPOCH + dt.timedelta(days=int(minute) // DAY)


def show(minute: int) -> str:
    return str(np.datetime64(int(minute), "m")).replace("T", " ")


def _is_time(variable: xr.DataArray) -> bool:
    return variable.dtype.kind == "M" or " since " in attribute(variable, "units")


def _is_reference(time: xr.DataArray) -> bool:
    labels = (time.name, attribute(time, "standard_name"))
    return "forecast_reference_time" in labels or time.name == "reftime"


def _minutes(variable: xr.DataArray, time: xr.DataArray) -> Minutes:
    """Bounds without units have those of `time`."""
    admit_chunks(variable)
    values = variable.values.ravel()
    unreadable = invalid(
        f"The times in {quoted(variable.name)} cannot be read. Give every step a time in the "
        "standard calendar, with units such as 'hours since 2025-12-01 00:00'."
    )
    if values.dtype.kind != "M":
        coding = {
            "units": attribute(variable, "units") or attribute(time, "units"),
            "calendar": attribute(time, "calendar") or "standard",
        }
        try:
            coder = xr.coders.CFDatetimeCoder()
            values = coder.decode(xr.Variable("step", values, coding)).values
        except (OverflowError, TypeError, ValueError) as error:
            raise unreadable from error
    if values.dtype.kind != "M" or np.isnat(values).any():
        raise unreadable
    # Rounded, since fractions of a day seldom land on the second.
    minutes = (values.astype("datetime64[s]").astype(np.int64) + 30) // 60
    if ((minutes < end_of(dt.date(1, 1, 2))) | (minutes > end_of(dt.date.max))).any():
        raise unreadable
    return minutes
