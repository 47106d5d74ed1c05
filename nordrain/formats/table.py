"""An answer as a table, with a row for each point, area, observation, day or unmasked cell."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from nordrain.formats import ROW_DIMS, kind_of
from nordrain.formats.contents import PERIOD, bands, fields, round_significant
from nordrain.geography.projection import unproject

Columns = dict[str, NDArray]
"""Text and ids have the type `object`, with None where they are missing."""

_LABELS = (
    "id",
    "model",
    "lat",
    "lon",
    "elevation_m",
    "area_km2",
    "precipitation_mm",
    "verdict",
    "reason",
)
# Computed values have many digits that mean nothing. These keep centimetres and square metres.
_DECIMALS = {"elevation_m": 2, "area_km2": 6}
_CELL_DEGREE_DECIMALS = 6


def labels(dataset: xr.Dataset) -> Columns:
    """Return the columns that say what each row is about, for any kind but the grid."""
    dim = ROW_DIMS[kind_of(dataset)]
    columns = _periods(dataset["time"].values) if dim == "time" else {}
    for name in _LABELS:
        if name in dataset:
            values = np.broadcast_to(dataset.variables[name].values, dataset.sizes[dim])
            columns[name] = _tidy(name, values)
    return columns


def nested(dataset: xr.Dataset) -> Columns:
    """Return the labels and the rounded fields. A list field has a list in each row."""
    dim = ROW_DIMS[kind_of(dataset)]
    return labels(dataset) | {
        name: round_significant(dataset.variables[name].transpose(dim, ...).values)
        for name in fields(dataset)
    }


def flat(dataset: xr.Dataset) -> Columns:
    """Return the labels and the rounded fields. A list field has a column for each level."""
    kind = kind_of(dataset)
    if kind == "grid":
        return _cells(dataset)
    return labels(dataset) | {
        band.name: round_significant(band.values) for band in bands(dataset, ROW_DIMS[kind])
    }


def records(columns: Columns) -> Iterator[dict[str, Any]]:
    for row in zip(*columns.values(), strict=True):
        yield dict(zip(columns, row, strict=True))


def _cells(grid: xr.Dataset) -> Columns:
    layers = bands(grid, "y", "x")
    kept = ~np.all([np.isnan(band.values) for band in layers], axis=0)
    row, column = np.nonzero(kept)
    x_m, y_m = grid["x"].values[column], grid["y"].values[row]
    lat, lon = np.round(unproject(np.stack([x_m, y_m], axis=-1) / 1000), _CELL_DEGREE_DECIMALS)
    places = {"lat": lat, "lon": lon, "x": x_m, "y": y_m}
    return places | {band.name: round_significant(band.values[kept]) for band in layers}


def _periods(ends: NDArray[np.datetime64]) -> Columns:
    return {
        "date": np.datetime_as_string(ends, "D").astype(object),
        "period_start": np.datetime_as_string(ends - PERIOD, "s", "UTC").astype(object),
        "period_end": np.datetime_as_string(ends, "s", "UTC").astype(object),
    }


def _tidy(name: str, values: NDArray) -> NDArray:
    if name in _DECIMALS:
        return values.round(_DECIMALS[name])
    if name == "id" or values.dtype.kind != "f":
        # xarray may have turned a missing id from None into NaN.
        cells = values.astype(object)
        cells[pd.isna(cells)] = None
        return cells
    return values
