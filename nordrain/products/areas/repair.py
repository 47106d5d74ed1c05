"""Making polygons valid, without letting a scribble take minutes."""

from collections.abc import Iterator, Mapping

import numpy as np
import shapely

from nordrain.geography.projection import Floats
from nordrain.products.areas.geojson import Feature

MAX_EDGES_ABREAST = 300
"""How many edges a straight line through an area may meet, on average."""
MAX_CONTACTS = 50_000
"""Pairs of edges that touch or cross, in all the areas. Repair takes time for each."""
# Axes that no border follows: the edges along a parallel would all count as side by side.
_SLANT = np.array([[0.88, -0.48], [0.48, 0.88]])
_EDGES_AT_ONCE = 32
_TANGLED = "has an outline that is too tangled. Check the order of its vertices, or simplify it."


def repaired(polygons: Mapping[Feature, shapely.Geometry]) -> Iterator[shapely.Geometry]:
    """Yield valid polygons. Rings may have touched or crossed, and parts may have overlapped."""
    contacts = 0
    for feature, polygon in polygons.items():
        edges = _edges(polygon)
        if _abreast(edges) > MAX_EDGES_ABREAST * len(edges):
            raise feature.error(_TANGLED)
        if not polygon.is_valid:
            for count in _contacts(edges):
                contacts += count
                if contacts > MAX_CONTACTS:
                    raise feature.error(_TANGLED)
            polygon = shapely.make_valid(polygon, method="structure", keep_collapsed=False)
        yield polygon


def _edges(polygon: shapely.Geometry) -> Floats:
    """Return (edge, end, axis), without the edges of no length."""
    rings = shapely.get_rings(shapely.get_parts(polygon))
    xy, ring = shapely.get_coordinates(rings, return_index=True)
    kept = (ring[:-1] == ring[1:]) & (xy[:-1] != xy[1:]).any(1)
    return np.stack([xy[:-1], xy[1:]], axis=1)[kept]


def _abreast(edges: Floats) -> int:
    """Count the pairs of edges that lie side by side, which a test of validity must compare."""
    edges = edges @ _SLANT
    starts, ends = np.sort(edges.min(1).T), edges.max(1).T
    begun = max(np.searchsorted(*axis, "right").sum() for axis in zip(starts, ends, strict=True))
    return int(begun) - len(edges) * (len(edges) + 1) // 2


def _contacts(edges: Floats) -> Iterator[int]:
    """Count the pairs of edges that meet and are not neighbours, a few edges at a time."""
    lines = shapely.linestrings(edges)
    tree = shapely.STRtree(lines)
    for start in range(0, len(lines), _EDGES_AT_ONCE):
        first, second = tree.query(lines[start : start + _EDGES_AT_ONCE])
        apart = second > first + start + 1
        yield int(shapely.intersects(lines[first[apart] + start], lines[second[apart]]).sum())
