"""What the other gauges predict at each row."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from nordrain.gauges import Gauges, Points
from nordrain.gauges.rows import LEFT_OUT, GaugeRows
from nordrain.geography.projection import in_europe, project_km
from nordrain.products.check.folds import spread_folds
from nordrain.request import Request

if TYPE_CHECKING:
    from nordrain.downscaler import Downscaler

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class HeldOut:
    """Masks run over the input's rows, and `point` in each answer holds the rows' numbers."""

    downscaler: Downscaler
    request: Request
    rows: GaugeRows
    folds: list[Mask]
    """Rows that were merged share a fold, so that none vouches for another."""

    @classmethod
    def of(cls, downscaler: Downscaler, request: Request) -> HeldOut:
        rows, folds = request.gauges.rows, spread_folds(request.gauges.xy_km)
        masks = [np.isin(rows.gauge, np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
        return cls(downscaler, request, rows, masks)

    def at_readings(self, trusted: Mask) -> xr.Dataset:
        """Predict each fold from the trusted rows outside it, or NaN if there are none."""
        parts = [
            self._predict(trusted & ~fold, fold)
            if (trusted & ~fold).any()
            else self._predict(trusted, fold).where(False)
            for fold in self.folds
        ]
        return xr.concat(parts, "point").sortby("point")

    def everywhere(self, trusted: Mask) -> xr.Dataset:
        """Predict from all trusted rows, at every row that has a position."""
        return self._predict(trusted, in_europe(self.rows.lat, self.rows.lon))

    def gauges(self, chosen: Mask) -> Gauges:
        gauge = np.full(len(self.rows), LEFT_OUT)
        gauge[chosen] = np.unique(self.rows.gauge[chosen], return_inverse=True)[1]
        some = Gauges.from_rows(replace(self.rows, gauge=gauge))
        return replace(
            some, warnings=self.request.gauges.warnings, credits=self.request.gauges.credits
        )

    def _predict(self, given: Mask, asked: Mask) -> xr.Dataset:
        lat, lon = self.rows.lat[asked], self.rows.lon[asked]
        # A row may have been left out for its height.
        height_m = np.where(self.rows.gauge == LEFT_OUT, np.nan, self.rows.elevation_m)[asked]
        answer = self.downscaler.points(
            self.gauges(given),
            Points(lat, lon, project_km(lat, lon), height_m),
            background=self.request.background,
            date=self.request.date,
            **vars(self.request.options),
        )
        return answer.reset_coords(drop=True).assign_coords(point=np.flatnonzero(asked))
