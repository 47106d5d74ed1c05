"""Which 1 km cells each polygon covers, and how much of them. It does not depend on the day."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from exactextract import exact_extract
from exactextract.feature import JSONFeature, JSONFeatureSource
from exactextract.raster import NumPyRasterSource
from numpy.typing import NDArray

from nordrain.gauges.table import Cells
from nordrain.geography.projection import Floats

TILE_KM = 8
"""Cells are computed in whole squares of this side, whose noise is one matrix product."""
LEAST_PIECE = 1e-3
"""A piece this much smaller than an area's largest is rounding, and is not inside the area."""

Integers = NDArray[np.int64]
Values = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Cover:
    """The pieces into which cells cut the areas, area by area. Areas that overlap share cells."""

    corners_km: Floats
    """(tile, 2): south-west corners. Cells are numbered by tile, then row, then column."""
    cells: Integers
    """(piece,)"""
    shares: Values
    """(piece,): those of one area add up to 1."""
    starts: Integers
    """(area,): its first piece."""

    @classmethod
    def of(cls, geometries_km: Cells) -> Cover:
        corners_km, shares = zip(*map(_pieces, geometries_km), strict=True)
        tile, within = np.divmod(np.concatenate(corners_km), TILE_KM)
        rows = np.ptp(tile[:, 1]) + 1
        _, first, number = np.unique(tile @ [rows, 1], return_index=True, return_inverse=True)
        return cls(
            corners_km=tile[first] * float(TILE_KM),
            cells=number * TILE_KM**2 + within @ [1, TILE_KM],
            shares=np.concatenate(shares),
            starts=np.cumsum([0, *map(len, shares[:-1])]),
        )

    def mean(self, by_cell: Values) -> Values:
        return np.add.reduceat(by_cell.take(self.cells) * self.shares, self.starts)

    def peak(self, by_cell: Values) -> Values:
        return np.maximum.reduceat(by_cell.take(self.cells), self.starts)


def cells_around(geometries_km: Cells) -> int:
    """Count the cells of the tiles that each part's bounding box touches, without visiting any."""
    bounds = shapely.bounds(shapely.get_parts(geometries_km)) / TILE_KM
    tiles = np.ceil(bounds[:, 2:]) - np.floor(bounds[:, :2])
    return int(tiles.prod(1).sum()) * TILE_KM**2


def _pieces(geometry_km: shapely.Geometry) -> tuple[Integers, Values]:
    """Return the south-west corner of each piece's cell, and its share of the area."""
    corners_km, areas_km2 = map(np.concatenate, zip(*_pieces_by_part(geometry_km), strict=True))
    kept = areas_km2 > LEAST_PIECE * areas_km2.max()
    return corners_km[kept], (areas_km2[kept] / areas_km2[kept].sum()).astype(np.float32)


def _pieces_by_part(geometry_km: shapely.Geometry) -> Iterator[tuple[Integers, Floats]]:
    # Part by part, since the work grows with the bounding box, and islands can lie far apart.
    for part in shapely.get_parts(geometry_km):
        west, south, east, north = np.floor(part.bounds).astype(int) + np.array([0, 0, 1, 1])
        blank = np.zeros((north - south, east - west), np.uint8)
        raster = NumPyRasterSource(blank, west, south, east, north)
        (found,) = exact_extract(raster, _Shapes([part]), ["cell_id", "coverage"])
        down, across = np.divmod(found["properties"]["cell_id"].astype(np.int64), east - west)
        yield np.stack([west + across, north - 1 - down], 1), found["properties"]["coverage"]


class _Shape(JSONFeature):
    """Hands a polygon to exactextract as WKB, which is far quicker than its default of JSON."""

    def geometry(self) -> bytes:
        return self.feature["wkb"]


class _Shapes(JSONFeatureSource):
    def __iter__(self) -> Iterator[_Shape]:
        return (_Shape({"wkb": polygon.wkb}) for polygon in self.src)
