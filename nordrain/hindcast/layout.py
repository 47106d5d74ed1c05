"""The variables of a hindcast: those of one day's NetCDF, and a few that tell each day's story."""

from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from nordrain.formats import FORMATS
from nordrain.formats.contents import fields
from nordrain.gauges.rows import LEFT_OUT
from nordrain.hindcast.record import Day
from nordrain.providers.days import DAY, Span
from nordrain.request import DAY_ENDS
from nordrain.rounding import to_significant_bits

NO_GAUGES = "There is no usable gauge, so the day is missing."
MAP_BITS = 11
"""With these a map is within 0.05%, and under half the size."""
_NOTES = {
    "gauge_count": {"long_name": "Gauges used. A day with none is missing", "units": "1"},
    "dropped_rows": {"long_name": "Rows of the input that were left out", "units": "1"},
    "warnings": {"long_name": "A line for each row that was left out or merged, with the reason"},
}


def template(answer: xr.Dataset, scratch: Path) -> xr.Dataset:
    """Return one day as CF has it, undecoded, so that a hindcast reads like `predict`'s file."""
    scratch.write_bytes(FORMATS["netcdf"].write(answer))
    day = xr.load_dataset(scratch, decode_cf=False)
    scratch.unlink()
    for name, blank in zip(_NOTES, (np.int32(0), np.int32(0), ""), strict=True):
        day[name] = ("time", np.array([blank]), _NOTES[name])
    return day


def whole_run(span: Span, credits: Sequence[str], warnings: Sequence[str]) -> dict[str, str]:
    """The attributes in which the run differs from its template."""
    return {
        "period_start": f"{span.first - DAY}{DAY_ENDS}",
        "period_end": f"{span.last}{DAY_ENDS}",
        "credits": "\n".join(dict.fromkeys(credits)),
        "warnings": "\n".join(warnings),
    }


def periods(template: xr.Dataset, of_day: Day, span: Span) -> dict[str, NDArray]:
    hours = 24 * (np.arange(len(span)) + (span.first - of_day.date).days)
    return {
        "time": template["time"].values + hours,
        "time_bounds": template["time_bounds"].values + hours[:, None],
    }


def values_of(day: Day, answer: xr.Dataset | None, said: Set[str]) -> Mapping[str, Any]:
    """Return what to store for a day. `said` are the warnings that hold for every day."""
    lines = [*day.gauges.warnings, NO_GAUGES] if answer is None else answer.attrs["warnings"]
    notes = {
        "gauge_count": len(day.gauges),
        "dropped_rows": (day.gauges.rows.gauge == LEFT_OUT).sum(),
        "warnings": "\n".join(line for line in lines if line not in said),
    }
    if answer is None:
        return notes
    values = {name: answer[name].values for name in fields(answer)}
    if "x" in answer.dims:
        values = {name: to_significant_bits(field, MAP_BITS) for name, field in values.items()}
    return notes | values


def chunks(variable: xr.Variable, days_per_chunk: int, tile_cells: int) -> tuple[int, ...]:
    """Maps are cut into tiles, one level at a time. Series keep all their members together."""
    sizes = dict(variable.sizes) | {"time": days_per_chunk}
    if "x" in sizes:
        sizes = {
            dim: min(size, tile_cells if dim in ("x", "y") else 1) for dim, size in sizes.items()
        }
    return tuple(sizes.values())


def window(dims: Sequence[object], days: int | slice) -> tuple[int | slice, ...]:
    return tuple(days if dim == "time" else slice(None) for dim in dims)
