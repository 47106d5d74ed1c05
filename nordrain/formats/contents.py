"""What an answer holds, in the order and under the names that every format gives it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from nordrain.fields import AREA_FIELDS, FIELDS, Field
from nordrain.formats import kind_of

FORMAT_VERSION = 1
SIGNIFICANT_DIGITS = 4
PERIOD = np.timedelta64(24, "h")

_ATTRIBUTES = (
    "model",
    "quantity",
    "period_start",
    "period_end",
    "seed",
    "credits",
    "warnings",
    "crs",
    "resolution_km",
)
# The levels of the list fields go back under the names that they have in a request.
_LEVELS = {"quantile": "quantiles", "threshold_mm": "thresholds_mm"}


@dataclass(frozen=True)
class Band:
    """A plain field, or one level of a list: one number at each place."""

    field: str
    long_name: str
    units: str
    level: dict[str, str]
    """Such as `{"quantile": "0.05"}`. Empty for a plain field."""
    values: NDArray[np.float32]

    @property
    def name(self) -> str:
        return "_".join([self.field, *self.level.values()])


def about(dataset: xr.Dataset) -> dict[str, Any]:
    """Return what holds for the whole answer."""
    attributes = {name: dataset.attrs[name] for name in _ATTRIBUTES if name in dataset.attrs}
    return attributes | {
        key: dataset[dim].values.tolist() for dim, key in _LEVELS.items() if dim in dataset.coords
    }


def tags(dataset: xr.Dataset) -> dict[str, Any]:
    """Return `about` for a file's header, which holds no lists: their items get a line each."""
    return {"nordrain_format_version": np.int32(FORMAT_VERSION)} | {
        name: "\n".join(value) if isinstance(value, list | tuple) else value
        for name, value in about(dataset).items()
        if name in _ATTRIBUTES and name != "crs"
    }


def fields(dataset: xr.Dataset) -> dict[str, Field]:
    """Return the fields that the answer holds, in their fixed order."""
    known = AREA_FIELDS if kind_of(dataset) == "area" else FIELDS
    return {name: field for name, field in known.items() if name in dataset}


def bands(dataset: xr.Dataset, *dims: str) -> list[Band]:
    """Split the lists by level, for formats that hold no lists. The values lie on `dims`."""
    found = {}
    for name, field in fields(dataset).items():
        values = dataset.variables[name].transpose(..., *dims).values
        if field.layer is None:
            found[name] = Band(name, field.long_name, field.units, {}, values)
            continue
        for level, layer in zip(dataset[field.layer].values.tolist(), values, strict=True):
            label = str(level).removesuffix(".0")
            long_name = f"{field.long_name} ({field.layer} {label})"
            band = Band(name, long_name, field.units, {field.layer: label}, layer)
            found[band.name] = band  # a level that was asked for twice is written once
    return list(found.values())


def corner_and_step_m(grid: xr.Dataset) -> tuple[float, float, float]:
    """Return the grid's western edge, its northern edge and the size of its cells."""
    step_m = grid.attrs["resolution_km"] * 1000
    return grid["x"].values[0] - step_m / 2, grid["y"].values[0] + step_m / 2, step_m


def round_significant(values: NDArray[np.floating]) -> NDArray[np.float32]:
    """Round to `SIGNIFICANT_DIGITS`, keeping NaN.

    The result is float32 because orjson and Arrow print the fewest digits that identify a float:
    the error of the scaling, which float64 would spell out, is lost in the cast.
    """
    wide = values.astype(np.float64, order="C")
    exponent = np.floor(np.log10(np.abs(wide), out=np.zeros_like(wide), where=wide != 0))
    scale = 10.0 ** (SIGNIFICANT_DIGITS - 1 - exponent)
    # Adding zero turns -0.0 into 0.0.
    return (np.rint(wide * scale) / scale + 0.0).astype(np.float32)
