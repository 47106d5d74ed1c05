"""What a call answers for: cells, points, areas or its own gauges. Only this differs by call."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import shapely

from nordrain.formats import Kind
from nordrain.gauges import Gauges, Points
from nordrain.geography.grid import Bbox, Grid
from nordrain.geography.projection import Floats
from nordrain.limits import Limits
from nordrain.options import AreaOptions, Options
from nordrain.products.areas import Areas

if TYPE_CHECKING:
    import xarray as xr

    from nordrain.downscaler import Downscaler

KM2_PER_NODE = 64
CHECK_ENCODINGS = 9
"""Four folds, twice over if there are suspects, and then all the gauges."""


class Target(ABC):
    kind: ClassVar[Kind]
    options_type: ClassVar[type[Options]] = Options

    @abstractmethod
    def __len__(self) -> int:
        """How many places the answer has."""

    @abstractmethod
    def work(self, options: Options) -> float:
        """What it costs besides the answer's values, counted as values."""

    @abstractmethod
    def predict(self, downscaler: Downscaler, gauges: Gauges | None, **choices: Any) -> xr.Dataset:
        """Make the library's call."""

    def admit(self, limits: Limits, options: Options) -> None:
        limits.admit_points(len(self), options)

    def cures(self, max_places: int) -> list[str]:
        """What to ask for, to get fewer places."""
        return [f"fewer {self.kind}s"]


@dataclass(frozen=True)
class OnGrid(Target):
    kind = "grid"

    grid: Grid
    bbox: Bbox | None
    mask: bool

    def __len__(self) -> int:
        return self.grid.size

    def work(self, options: Options) -> float:
        """A coarse map of all Europe is small, but slow to encode."""
        return self.grid.size * self.grid.resolution_km**2 / KM2_PER_NODE

    def predict(self, downscaler: Downscaler, gauges: Gauges | None, **choices: Any) -> xr.Dataset:
        return downscaler.grid(
            gauges, bbox=self.bbox, resolution_km=self.grid.resolution_km, mask=self.mask, **choices
        )

    def admit(self, limits: Limits, options: Options) -> None:
        limits.admit_grid(self.grid, options)

    def cures(self, max_places: int) -> list[str]:
        coarser = self.coarsened(max_places).grid
        fitting = [f"resolution_km={coarser.resolution_km}"] if coarser.size <= max_places else []
        return [*fitting, "a smaller bbox"]

    def coarsened(self, max_cells: int) -> OnGrid:
        resolution_km = self.grid.resolution_for(max_cells)
        return replace(self, grid=replace(self.grid, resolution_km=resolution_km))


@dataclass(frozen=True)
class AtPoints(Target):
    kind = "point"

    points: Points

    def __len__(self) -> int:
        return len(self.points)

    def work(self, options: Options) -> float:
        return _nodes_round(self.points.xy_km)

    def predict(self, downscaler: Downscaler, gauges: Gauges | None, **choices: Any) -> xr.Dataset:
        return downscaler.points(gauges, self.points, **choices)


@dataclass(frozen=True)
class OverAreas(Target):
    kind = "area"
    options_type = AreaOptions

    areas: Areas

    def __len__(self) -> int:
        return len(self.areas)

    def work(self, options: Options) -> float:
        corners_km = shapely.total_bounds(self.areas.geometries_km).reshape(2, 2)
        return self.areas.cell_count * (options.members_drawn + 1) + _nodes_round(corners_km)

    def predict(self, downscaler: Downscaler, gauges: Gauges | None, **choices: Any) -> xr.Dataset:
        return downscaler.areas(gauges, self.areas, **choices)

    def admit(self, limits: Limits, options: Options) -> None:
        limits.admit_areas(self.areas, options)


@dataclass(frozen=True)
class AtGauges(Target):
    kind = "observation"

    gauges: Gauges
    """With the rows as they were given, since each gets a verdict."""

    def __len__(self) -> int:
        return len(self.gauges.rows)

    def work(self, options: Options) -> float:
        return CHECK_ENCODINGS * (_nodes_round(self.gauges.xy_km) + len(self) * options.layer_count)

    def predict(self, downscaler: Downscaler, gauges: Gauges | None, **choices: Any) -> xr.Dataset:
        return downscaler.check(self.gauges, **choices)


def _nodes_round(xy_km: Floats) -> float:
    return np.ptp(xy_km, axis=0).prod() / KM2_PER_NODE
