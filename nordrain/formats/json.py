"""Strict JSON. A masked or unknown value is `null`."""

from typing import Any

import numpy as np
import orjson
import xarray as xr

from nordrain.formats import kind_of, table
from nordrain.formats.contents import about, fields, round_significant

_ROWS_KEY = {"point": "points", "area": "areas", "observation": "observations"}
_PLACE_OF_SERIES = ("lat", "lon", "elevation_m")


def write(dataset: xr.Dataset) -> bytes:
    match kind_of(dataset):
        case "grid":
            body = _grid(dataset)
        case "series":
            body = _series(dataset)
        case kind:
            body = {_ROWS_KEY[kind]: _rows(table.nested(dataset))}
    return dumps(about(dataset) | body)


def dumps(document: object) -> bytes:
    """Arrays must be in C order."""
    return orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)


def _grid(grid: xr.Dataset) -> dict[str, Any]:
    return {axis: np.ascontiguousarray(grid[axis].values) for axis in "xy"} | {
        name: round_significant(grid.variables[name].transpose(..., "y", "x").values)
        for name in fields(grid)
    }


def _series(series: xr.Dataset) -> dict[str, Any]:
    columns = table.nested(series)
    place = {name: columns.pop(name)[0] for name in _PLACE_OF_SERIES if name in columns}
    return place | {"days": _rows(columns)}


def _rows(columns: table.Columns) -> list[dict[str, Any]]:
    rows = list(table.records(columns))
    for row in rows:
        if row.get("id") is None:
            row.pop("id", None)
    return rows
