"""The cells of a map."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from nordrain.errors import Fault, InvalidInput
from nordrain.geography import projection
from nordrain.geography.projection import Floats

NORDIC_EXTENT_KM = (4000, 3410, 5550, 5430)
"""West, south, east and north edges of NGCD's 1550 x 2020 cells."""
DEFAULT_MARGIN_KM = 50
COARSEST_KM = 100


class Extent(NamedTuple):
    """A box in EPSG:3035. A box in degrees lies askew there, and so takes more cells."""

    west_km: float
    south_km: float
    east_km: float
    north_km: float

    @classmethod
    def around(cls, xy_km: Floats, margin_km: float = DEFAULT_MARGIN_KM) -> Extent:
        return cls(*(xy_km.min(0) - margin_km).tolist(), *(xy_km.max(0) + margin_km).tolist())


Bbox = tuple[float, float, float, float] | Extent | Literal["nordic"]


@dataclass(frozen=True)
class Grid:
    """Square cells in EPSG:3035 that cover an extent, north first.

    Edges lie a whole number of cells from NGCD's south-west corner, so that two grids of one
    resolution share their cells wherever they overlap.
    """

    extent_km: tuple[float, float, float, float]
    resolution_km: int = 1

    @classmethod
    def covering(cls, bbox: Bbox | None, xy_km: Floats, resolution_km: float = 1) -> Grid:
        """Cover a box in degrees or an extent, or by default the places `xy_km` with a margin."""
        if resolution_km not in range(1, COARSEST_KM + 1):
            message = f"resolution_km must be a whole number from 1 to {COARSEST_KM}."
            raise InvalidInput(message, [Fault(message, "resolution_km")])
        if isinstance(bbox, str) and bbox == "nordic":
            return cls(NORDIC_EXTENT_KM, int(resolution_km))
        if bbox is None:
            bbox = Extent.around(xy_km)
        elif not isinstance(bbox, Extent):
            bbox = Extent.around(_outline_km(bbox), margin_km=0)
        elif not (np.isfinite(bbox).all() and np.less(bbox[:2], bbox[2:]).all()):
            raise _bad_bbox("bbox must have west_km < east_km and south_km < north_km.")
        return cls(bbox[:], int(resolution_km))  # a plain tuple, which JSON takes

    @property
    def x_km(self) -> Floats:
        return self._centres_km(0)

    @property
    def y_km(self) -> Floats:
        return self._centres_km(1)[::-1].copy()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._cells(1)), len(self._cells(0))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def resolution_for(self, max_cells: int) -> int:
        """Return the finest resolution with at most `max_cells` cells, or else the coarsest."""
        fitting = (km for km in range(1, COARSEST_KM) if Grid(self.extent_km, km).size <= max_cells)
        return next(fitting, COARSEST_KM)

    def _cells(self, axis: int) -> range:
        low, high = (
            (edge_km - NORDIC_EXTENT_KM[axis]) / self.resolution_km
            for edge_km in self.extent_km[axis::2]
        )
        return range(math.floor(low), max(math.ceil(high), math.floor(low) + 1))

    def _centres_km(self, axis: int) -> Floats:
        return NORDIC_EXTENT_KM[axis] + (np.array(self._cells(axis)) + 0.5) * self.resolution_km


def _outline_km(bbox: object) -> Floats:
    """Project points along all four sides, which are curves in EPSG:3035."""
    cure = 'Give [west, south, east, north] in degrees, or "nordic".'
    try:
        west, south, east, north = np.asarray(bbox, dtype=float).reshape(4)
    except (TypeError, ValueError):
        raise _bad_bbox(f"bbox is not four numbers. {cure}") from None
    if not projection.in_europe([south, north], [west, east]).all():
        raise _bad_bbox(
            f"bbox reaches outside Europe (longitude {projection.WEST} to {projection.EAST}, "
            f"latitude {projection.SOUTH} to {projection.NORTH}). {cure}"
        )
    if not (west < east and south < north):
        raise _bad_bbox(f"bbox must have west < east and south < north. {cure}")
    lon, lat = np.linspace(west, east, 65), np.linspace(south, north, 65)
    sides = [(south, lon), (north, lon), (lat, west), (lat, east)]
    return np.concatenate([projection.project_km(*np.broadcast_arrays(*side)) for side in sides])


def _bad_bbox(message: str) -> InvalidInput:
    return InvalidInput(message, [Fault(message, "bbox")])
