"""An NGCD file's amounts, once they have passed every check.

The reader's process imports this module. Inside `ingest.ngcd`, it would take a second to start.
"""

import datetime as dt
from functools import partial
from pathlib import Path

import netCDF4
import numpy as np
from numpy.typing import NDArray

from nordrain.errors import InvalidInput, NordrainError, TooLarge
from nordrain.fields import MAX_AMOUNT_MM
from nordrain.geography.grid import NORDIC_EXTENT_KM, Grid
from nordrain.isolation import Overwhelmed, run_apart
from nordrain.netcdf import DAMAGE, opened

GRID = Grid(NORDIC_EXTENT_KM)
FILL_VALUE = np.float32(-999.99)
READING_BYTES = 700_000_000

_MILLIMETRES = {"mm", "kg/m^2", "kg/m2", "kg m-2", "kg m**-2"}
# Far outside Norway, Sweden and Finland, but inside them if the field is mirrored.
_NEVER_COVERED_KM = {"the open Baltic": (4900, 3660), "Russia": (5450, 4150)}


class BadFile(NordrainError):
    """The message completes a sentence that starts with the file's name."""


def read_amounts_mm(source: bytes | Path, date: dt.date) -> NDArray[np.float32]:
    """Return the day on NGCD's grid, north first, with NaN where it is missing. Raises BadFile."""
    try:
        return run_apart(partial(_read, source, date), READING_BYTES)
    except Overwhelmed as error:
        raise BadFile(f"it {error}") from None


def _read(source: bytes | Path, date: dt.date) -> NDArray[np.float32]:
    try:
        with opened(source) as (file, unwritten):
            file.set_auto_mask(False)
            variable = _variable(file, "RR")
            if names := unwritten & {"RR", "time", *variable.dimensions}:
                raise BadFile(f"some or all of its {min(names):.40} was never written")
            _check_date(_variable(file, "time"), date)
            _check_units(variable)
            amount_mm, fill_values = _north_first(file, variable), _fill_values(variable)
    except (*DAMAGE, InvalidInput, TooLarge) as error:
        cause = getattr(error, "strerror", None) or error
        raise BadFile(f"it cannot be read as a NetCDF file ({cause})") from error
    for fill_value in fill_values:
        amount_mm[amount_mm == fill_value] = np.nan
    _check_amounts(amount_mm)
    return amount_mm


def _variable(file: netCDF4.Dataset, name: str) -> netCDF4.Variable:
    if name not in file.variables:
        raise BadFile(f"it has no variable {name}")
    if not (isinstance(file[name].datatype, np.dtype) and file[name].dtype.kind in "iuf"):
        raise BadFile(f"its {name} is not numbers")
    return file[name]


def _check_date(time: netCDF4.Variable, date: dt.date) -> None:
    if time.size != 1:
        raise BadFile(f"it holds {time.size} times, not one day")
    try:
        stamp = netCDF4.num2date(
            time[:].item(),
            time.units,
            only_use_cftime_datetimes=False,
            only_use_python_datetimes=True,
        )
    except (AttributeError, OverflowError, TypeError, ValueError):
        raise BadFile("its time cannot be read") from None
    # Versions differ in which moment of the period they stamp.
    end = dt.datetime.combine(date, dt.time(6))
    if not end - dt.timedelta(hours=23) < stamp < end + dt.timedelta(hours=1):  # type: ignore[operator]
        raise BadFile(f"its time is {stamp:%Y-%m-%d %H:%M}, outside the day that ends {end}")


def _check_units(variable: netCDF4.Variable) -> None:
    units = str(getattr(variable, "units", "not stated"))
    if units not in _MILLIMETRES:
        raise BadFile(f"its units are {units!r:.40}, not kg/m^2 or mm")
    if {"scale_factor", "add_offset"} & set(variable.ncattrs()):
        raise BadFile("its amounts are packed, which NGCD's own are not")


def _north_first(file: netCDF4.Dataset, variable: netCDF4.Variable) -> NDArray[np.float32]:
    axes = [name.lower() for name in variable.dimensions]
    if sorted(axes) != ["time", "x", "y"] or variable.size != GRID.size:
        raise BadFile(
            f"its grid is {dict(zip(variable.dimensions, variable.shape, strict=True))}, "
            f"not one time on NGCD's {GRID.shape[1]} x {GRID.shape[0]} cells"
        )
    y_step, x_step = (
        _direction(_variable(file, variable.dimensions[axes.index(axis)]), centres_km * 1000)
        for axis, centres_km in (("y", GRID.y_km), ("x", GRID.x_km))
    )
    values = variable[:].transpose([axes.index(axis) for axis in ("time", "y", "x")])
    return np.ascontiguousarray(values[0, ::y_step, ::x_step], np.float32)


def _direction(coordinate: netCDF4.Variable, expected_m: NDArray[np.float64]) -> int:
    if coordinate.shape == expected_m.shape:
        for step in (1, -1):
            if (abs(coordinate[:][::step] - expected_m) < 1).all():
                return step
    raise BadFile(
        f"its {coordinate.name} is not NGCD's grid, whose cell centres run from "
        f"{expected_m.min():,.0f} to {expected_m.max():,.0f} m in EPSG:3035"
    )


def _fill_values(variable: netCDF4.Variable) -> set[np.float32]:
    declared = {
        np.float32(variable.getncattr(name))
        for name in ("_FillValue", "missing_value")
        if name in variable.ncattrs()
    }
    for value in declared:
        if 0 <= value <= MAX_AMOUNT_MM:
            raise BadFile(f"its fill value, {value:g}, cannot be told from an amount")
    return declared | {FILL_VALUE}


def _check_amounts(amount_mm: NDArray[np.float32]) -> None:
    lowest_mm, highest_mm = np.fmin.reduce(amount_mm, None), np.fmax.reduce(amount_mm, None)
    if np.isnan(lowest_mm):
        raise BadFile("every cell is missing")
    if lowest_mm < 0 or highest_mm > MAX_AMOUNT_MM:
        raise BadFile(
            f"its amounts run from {lowest_mm:g} to {highest_mm:g} mm, outside 0 to "
            f"{MAX_AMOUNT_MM:g}: its fill value or its units are not what it says"
        )
    west_km, _, _, north_km = GRID.extent_km
    for place, (x_km, y_km) in _NEVER_COVERED_KM.items():
        if not np.isnan(amount_mm[int(north_km - y_km), int(x_km - west_km)]):
            raise BadFile(
                f"it has amounts in {place}, which NGCD does not cover: "
                "the field is mirrored, or missing cells were saved as numbers"
            )
