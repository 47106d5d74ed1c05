"""Strict JSON, for grids and points. A masked or unknown value is `null`."""

from types import EllipsisType

import numpy as np
import orjson
import xarray as xr
from numpy.typing import NDArray

from nordrain.fields import FIELDS

SIGNIFICANT_DIGITS = 4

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


def write(dataset: xr.Dataset) -> bytes:
    about = {name: dataset.attrs[name] for name in _ATTRIBUTES if name in dataset.attrs}
    levels = {key: _array(dataset, dim) for dim, key in _LEVELS.items() if dim in dataset.coords}
    body = {"points": _points(dataset)} if "point" in dataset.dims else _grid(dataset)
    return orjson.dumps(about | levels | body, option=orjson.OPT_SERIALIZE_NUMPY)


def round_significant(values: NDArray[np.floating]) -> NDArray[np.float32]:
    """Round to `SIGNIFICANT_DIGITS`, keeping NaN.

    The result is float32 because orjson prints the fewest digits that identify a float: the
    error of the scaling, which float64 would spell out, is lost in the cast.
    """
    wide = values.astype(np.float64, order="C")
    exponent = np.floor(np.log10(np.abs(wide), out=np.zeros_like(wide), where=wide != 0))
    scale = 10.0 ** (SIGNIFICANT_DIGITS - 1 - exponent)
    # Adding zero turns -0.0 into 0.0.
    return (np.rint(wide * scale) / scale + 0.0).astype(np.float32)


def _grid(dataset: xr.Dataset) -> dict[str, NDArray]:
    axes = {name: _array(dataset, name) for name in ("x", "y")}
    return axes | _fields(dataset, ..., "y", "x")


def _points(dataset: xr.Dataset) -> list[dict[str, object]]:
    columns = {name: _array(dataset, name) for name in ("lat", "lon")}
    # To the centimetre: a height read off the terrain has many digits that mean nothing.
    columns["elevation_m"] = _array(dataset, "elevation_m").round(2)
    columns |= _fields(dataset, "point", ...)
    rows = zip(*columns.values(), strict=True)
    ids = dataset.variables["id"]
    # xarray may have turned a missing id from None into NaN.
    labels = [
        {"id": label} if given else {}
        for label, given in zip(ids.values, ids.notnull().values, strict=True)
    ]
    return [
        label | dict(zip(columns, row, strict=True))
        for label, row in zip(labels, rows, strict=True)
    ]


def _fields(dataset: xr.Dataset, *dims: str | EllipsisType) -> dict[str, NDArray]:
    return {
        name: round_significant(dataset.variables[name].transpose(*dims).values)
        for name in FIELDS
        if name in dataset
    }


def _array(dataset: xr.Dataset, name: str) -> NDArray:
    # orjson takes only arrays in C order.
    return np.ascontiguousarray(dataset.variables[name].values)
