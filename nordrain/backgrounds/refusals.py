"""How a grid is refused, and the sizes past which it is."""

import math
from collections.abc import Iterable

import xarray as xr

from nordrain.errors import Fault, InvalidInput, TooLarge
from nordrain.limits import Limits
from nordrain.netcdf import RECHUNK_IT

MAX_AXIS_VALUES = 2_000_000
"""All dimensions' lengths added up. A century of hours fits."""
MAX_POINTS = 3_000_000
"""Cells that go to the model one by one. All Europe at 6 km has half as many."""
MAX_STEPS = 1_500
"""A day of minutes fits."""
MAX_CHUNKS = 100_000
UNPACKED_PER_VALUE = 7
"""The day's chunks may hold this many times the limit on the day's own values."""

CUT_IT = "Cut the grid to the area and the day that you need, or coarsen it."


def invalid(message: str) -> InvalidInput:
    return InvalidInput(message, [Fault(message, "background")])


def quoted(*texts: object) -> str:
    """Quote a file's own words, briefly."""
    return ", ".join(repr(str(text)[:60]) for text in texts[:8])


def admit(count: int, limit: int, what: str, cure: str = CUT_IT) -> None:
    if count > limit:
        raise TooLarge(f"The background has {count:,} {what}: the limit is {limit:,}. {cure}")


def admit_setting(count: int, limits: Limits, name: str, what: str) -> None:
    if count > (limit := getattr(limits, name)):
        raise TooLarge(
            f"The background has {count:,} {what}: the limit ({name}) is {limit:,}. {CUT_IT}"
        )


def admit_axes(lengths: Iterable[int]) -> None:
    admit(sum(lengths), MAX_AXIS_VALUES, "values along its axes")


def admit_chunks(variable: xr.DataArray) -> None:
    """Check a coordinate that is about to be read in one piece."""
    chunk = variable.encoding.get("chunksizes") or variable.shape
    chunks = variable.size // max(math.prod(chunk), 1)
    admit(chunks, MAX_CHUNKS, f"chunks in {quoted(variable.name)}", RECHUNK_IT)
