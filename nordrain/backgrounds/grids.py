"""From a CF grid to one day's amounts at points."""

import datetime as dt
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from nordrain.backgrounds.layouts import Layout, find_layout
from nordrain.backgrounds.netcdf import open_netcdf
from nordrain.backgrounds.periods import Period, find_period
from nordrain.backgrounds.refusals import admit_axes, invalid, quoted
from nordrain.backgrounds.spacing import spread
from nordrain.backgrounds.steps import Cells, Steps
from nordrain.backgrounds.times import find_time
from nordrain.backgrounds.variables import attribute, find_precipitation
from nordrain.fields import MAX_AMOUNT_MM
from nordrain.gauges.background import Background
from nordrain.gauges.validation import OnInvalid
from nordrain.isolation import Overwhelmed, run_afresh
from nordrain.limits import Limits

READING_BYTES, BYTES_PER_CELL = 700_000_000, 60
"""The memory for reading a file: for the libraries and one chunk, and for each cell allowed."""
MAX_TOTAL_MM = 9_000
"""More than a forecast gathers, and less than the usual codes for a missing value."""


@dataclass(frozen=True)
class _Day:
    """A day on the file's own cells."""

    layout: Layout
    period: Period
    amount_mm: Cells
    impossible_cells: int


def from_netcdf(
    source: bytes | Path, date: dt.date | None, on_invalid: OnInvalid, limits: Limits
) -> Background:
    source = source.absolute() if isinstance(source, Path) else source
    memory_bytes = READING_BYTES + BYTES_PER_CELL * limits.max_background_cells
    read = partial(_read_netcdf, source, date, on_invalid, limits)
    try:
        return run_afresh(read, memory_bytes, _warm_up)
    except Overwhelmed as error:
        raise invalid(
            f"The file {error}, so it is damaged or holds far more than it declares. "
            "Save the day's precipitation alone in a new file."
        ) from None


def _read_netcdf(
    source: bytes | Path, date: dt.date | None, on_invalid: OnInvalid, limits: Limits
) -> Background:
    with open_netcdf(source) as dataset:
        return _as_points(_read_day(dataset, date, on_invalid, limits))


def _warm_up() -> None:
    """Read a made-up file, so that no caller's pays for the imports and PROJ's database."""
    file = netCDF4.Dataset("warm.nc", "w", memory=0)
    for name, values in {"time": [24.0], "lat": [60, 60.1], "lon": [10, 10.1]}.items():
        file.createDimension(name, len(values))
        file.createVariable(name, "f8", (name,))[:] = values
    file["time"].units = "hours since 2025-12-02 06:00"
    file.createVariable("rr", "f4", ("time", "lat", "lon"))[:] = 1
    file["rr"].units = "mm/day"
    _read_netcdf(bytes(file.close()), None, "raise", Limits())


def from_xarray(
    grid: xr.Dataset | xr.DataArray, date: dt.date | None, on_invalid: OnInvalid, limits: Limits
) -> Background:
    if isinstance(grid, xr.DataArray):
        # The caller has picked the variable, whatever its name.
        grid = grid.assign_attrs(standard_name="precipitation_amount")
        grid = grid.to_dataset(name=grid.name or "precipitation")
    admit_axes(grid.sizes.values())
    return _as_points(_read_day(grid, date, on_invalid, limits))


def _read_day(
    dataset: xr.Dataset, date: dt.date | None, on_invalid: OnInvalid, limits: Limits
) -> _Day:
    dataset = _decoded(dataset)
    variable = find_precipitation(dataset)
    layout, time = find_layout(dataset, variable, limits), find_time(dataset, variable)
    steps = Steps.of(variable, layout, time.dim if time else None, limits)
    # Infinities and overflows are caught below, as impossible amounts.
    with np.errstate(invalid="ignore", over="ignore"):
        period = find_period(dataset, steps, time, date)
        amount_mm, impossible = _summed(steps, period)
    if impossible.any() and on_invalid != "drop":
        raise invalid(
            f"{quoted(variable.name)} is negative or over {MAX_AMOUNT_MM:,.0f} mm in "
            f"{impossible.sum():,} cells. Check its units ({quoted(attribute(variable, 'units'))}) "
            f'and its _FillValue, or set on_invalid to "drop". {period.account}'
        )
    amount_mm = np.where(impossible, np.nan, np.abs(amount_mm.clip(min=0)))
    return _Day(layout, period, amount_mm, int(impossible.sum()))


def _decoded(dataset: xr.Dataset) -> xr.Dataset:
    """Mask and unpack values as they are read. Times wait, since only a few of them matter."""
    for variable in dataset.variables.values():
        for name in {"scale_factor", "add_offset", "missing_value"} & set(variable.attrs):
            value = np.asarray(variable.attrs[name])
            is_single = value.size == 1 or name == "missing_value"
            if variable.dtype.kind in "iuf" and not (value.dtype.kind in "iuf" and is_single):
                raise invalid(f"A variable's {name} is {quoted(value)}. Make it a number.")
    try:
        return xr.decode_cf(
            dataset, decode_times=False, decode_timedelta=False, concat_characters=False
        )
    except (AttributeError, TypeError, ValueError) as error:
        raise invalid("The grid's attributes cannot be decoded. Save it as CF-NetCDF.") from error


def _summed(steps: Steps, period: Period) -> tuple[Cells, np.ndarray]:
    """Return the day's amount, NaN where any step is missing, and where it is impossible."""
    each_step = steps.read([*period.weights])
    shape = (len(steps.layout.rows), len(steps.layout.columns))
    amount_mm, impossible = np.zeros(shape, np.float32), np.zeros(shape, bool)
    for weight, values in zip(period.weights.values(), each_step, strict=True):
        step_mm = values * np.float32(abs(weight))
        # Step by step, since an undeclared fill value less itself would pass for a dry day.
        impossible |= (step_mm < -steps.rounding_mm) | (step_mm > MAX_TOTAL_MM)
        amount_mm += step_mm if weight > 0 else -step_mm
    return amount_mm, impossible | (amount_mm < -steps.rounding_mm) | (amount_mm > MAX_AMOUNT_MM)


def _as_points(day: _Day) -> Background:
    points = spread(day.layout, day.amount_mm)
    if not len(points.amount_mm):
        raise invalid(
            "Every cell of the grid in Europe is missing in at least one of the day's steps. "
            f"Give a grid with values for the whole day. {day.period.account}"
        )
    notes = [f"Background: {day.period.account} {points.account}".strip()]
    if day.impossible_cells:
        notes.append(
            f"Background: {day.impossible_cells:,} cells are left out: they are negative or over "
            f"{MAX_AMOUNT_MM:,.0f} mm."
        )
    if missing := int(np.isnan(day.amount_mm).sum()) - day.impossible_cells:
        notes.append(f"Background: {missing:,} cells are left out: a step is missing there.")
    return Background(points.xy_km, points.amount_mm, tuple(notes), day.period.date)
