"""A stored day in memory, which answers as `Downscaler` would but runs no model."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from nordrain.gauges import Points
from nordrain.gauges.table import DEFAULT_LIMITS
from nordrain.geography import projection
from nordrain.geography.grid import Bbox
from nordrain.geography.projection import Floats
from nordrain.limits import Limits
from nordrain.options import Options
from nordrain.stored.coverage import OUTSIDE, asked_grid, at_sea
from nordrain.stored.fields import (
    STORED_FIELDS,
    Choices,
    Values,
    as_dataset,
    derive_masked,
    for_points,
)
from nordrain.stored.summary import Summary

CLIPPED = "The bbox reaches outside the stored map's coverage, and is cut to it."
SUSPECTS = "Gauges that look suspect, and are used all the same: {count:,}."
# The check's fields have the same names as the map's.
_CHECK = "check_"


def to_store(grid: xr.Dataset, check: xr.Dataset) -> xr.Dataset:
    """Join a day's `Downscaler.grid` and `Downscaler.check` into the dataset that is stored."""
    half_km = grid.attrs["resolution_km"] / 2
    x_km, y_km = grid.x.values / 1000, grid.y.values / 1000
    extent_km = [x_km[0] - half_km, y_km[-1] - half_km, x_km[-1] + half_km, y_km[0] + half_km]
    suspect_count = int((check["verdict"] == "suspect").sum())
    flagged = [SUSPECTS.format(count=suspect_count)] if suspect_count else []
    check = check.rename({name: f"{_CHECK}{name}" for name in check.variables})
    return grid.merge(check).assign_attrs(
        extent_km=[round(edge_km) for edge_km in extent_km],
        gauge_count=check.sizes["observation"],
        suspect_count=suspect_count,
        warnings=[*grid.attrs["warnings"], *flagged],
    )


@dataclass(frozen=True)
class StoredDay:
    """Safe to share by threads."""

    summary: Summary
    _parameters: Values
    """[parameter][cell], with one more cell of NaN at the end, where `OUTSIDE` leads."""
    _gauge_marks: xr.Dataset
    _check: xr.Dataset

    @classmethod
    def of(cls, stored: xr.Dataset) -> StoredDay:
        """Load a dataset from the archive."""
        summary = Summary.of(stored.attrs)
        parameters = np.full((len(STORED_FIELDS), summary.coverage.size + 1), np.nan, np.float32)
        for row, name in zip(parameters, STORED_FIELDS, strict=True):
            row[:OUTSIDE] = stored[name].values.ravel()
        names = {name: name.removeprefix(_CHECK) for name in map(str, stored.variables)}
        checked = {name: own for name, own in names.items() if name != own}
        marks = stored[["gauge_x", "gauge_y", "gauge_amount_mm"]].drop_encoding().load()
        check = stored[list(checked)].rename(checked).drop_encoding().load()
        return cls(summary, parameters, marks, check.drop_attrs(deep=False))

    @property
    def nbytes(self) -> int:
        return self._parameters.nbytes

    def sample(self, x_km: Floats, y_km: Floats) -> Values:
        """Return [parameter][...] of the cells that hold the places, and NaN where none does."""
        return self._parameters.take(self.summary.coverage.locate(x_km, y_km), axis=1)

    def grid(
        self,
        *,
        bbox: Bbox | None = None,
        resolution_km: float | None = None,
        limits: Limits = DEFAULT_LIMITS,
        **choices: Unpack[Choices],
    ) -> xr.Dataset:
        """Return the map, or its part in `bbox`. Raises NotCovered, InvalidInput or TooLarge.

        A coarser cell takes the values of the stored cell that holds its centre.
        """
        options, grid = Options(**choices), self.summary.coverage.window(bbox, resolution_km)
        limits.admit_grid(grid, options)
        parameters = self.sample(grid.x_km, grid.y_km[:, None])
        if np.isnan(parameters[0]).all():
            raise at_sea("Every cell of the bbox", "bbox")
        dataset = as_dataset(derive_masked(parameters, options), ("y", "x"), options).assign_coords(
            x=("x", grid.x_km * 1000, {"units": "m"}),
            y=("y", grid.y_km * 1000, {"units": "m"}),
            **self._gauge_marks.copy(deep=True).variables,  # type: ignore[arg-type]
        )
        dataset.attrs = self._attrs(crs=projection.CRS, resolution_km=grid.resolution_km)
        if bbox is not None and asked_grid(bbox, grid.resolution_km) != grid:
            dataset.attrs["warnings"].append(CLIPPED)
        return dataset

    def points(self, points: Points | pd.DataFrame, **choices: Unpack[Choices]) -> xr.Dataset:
        """Return the values of the cell that holds each point. Raises NotCovered or InvalidInput.

        Heights play no part, and `elevation_m` is NaN.
        """
        options, coverage = for_points(Options(**choices)), self.summary.coverage
        if not isinstance(points, Points):
            points = Points.from_table(points)
        parameters = self.sample(*points.xy_km.T)
        if len(lacking := np.flatnonzero(np.isnan(parameters[0]))):
            raise coverage.refusal(points.lat[lacking[0]], points.lon[lacking[0]])
        dataset = as_dataset(derive_masked(parameters, options), ("point",), options)
        dataset.attrs = self._attrs(resolution_km=coverage.resolution_km)
        return dataset.assign_coords(
            lat=("point", points.lat),
            lon=("point", points.lon),
            elevation_m=("point", np.full(len(points), np.nan)),
            id=("point", np.full(len(points), None) if points.ids is None else points.ids),
        )

    def check(self) -> xr.Dataset:
        """Return the day's gauges with their verdicts, as `Downscaler.check` gave them."""
        return self._check.copy(deep=True).assign_attrs(self._attrs())

    def _attrs(self, **more: object) -> dict[str, Any]:
        return deepcopy(dict(self.summary.attrs)) | more
