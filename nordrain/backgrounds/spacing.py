"""Brings a grid to a spacing that the network was trained on, whatever window is asked for."""

import math
from dataclasses import dataclass

import numpy as np

from nordrain.backgrounds.layouts import Indices, Layout
from nordrain.backgrounds.refusals import MAX_POINTS, admit, invalid
from nordrain.backgrounds.steps import Cells
from nordrain.geography.projection import Floats, in_europe, project_km, unproject

NODE_KM = 8
"""The network's lattice has its nodes at the centres of EPSG:3035's cells of this size."""
FINEST_KM, COARSEST_KM = 6, 30
PLAUSIBLE_KM = (0.02, 600)
BAND_CELLS = 250_000
PROBES = 50
_NODES_ACROSS = 2048
"""Holds all of Europe, with a quarter of them below zero."""


@dataclass(frozen=True)
class Spread:
    xy_km: Floats
    amount_mm: Floats
    account: str


def spread(layout: Layout, amount_mm: Cells) -> Spread:
    """Return the points in Europe that have an amount."""
    sides_km = _sides_km(layout)
    side_km = max(sides_km)
    about = f"Its cells of up to {side_km:.3g} km"
    if side_km and not PLAUSIBLE_KM[0] <= side_km <= PLAUSIBLE_KM[1]:
        raise invalid(
            f"The grid's cells are {side_km:.3g} km apart, outside {PLAUSIBLE_KM[0]} to "
            f"{PLAUSIBLE_KM[1]} km. Check its coordinates and their units."
        )
    if 0 < side_km < FINEST_KM:
        return Spread(*_averaged(layout, amount_mm), f"{about} were averaged to {NODE_KM} km.")

    admit(layout.size, MAX_POINTS, f"cells of {FINEST_KM} km or more")
    lat, lon = layout.locate(layout.rows, layout.columns)
    points = np.dstack([_positions_km(lat, lon), amount_mm])
    account = ""
    if side_km > COARSEST_KM:
        factors = [max(math.ceil(km / COARSEST_KM), 1) for km in sides_km]
        admit(layout.size * math.prod(factors), MAX_POINTS, "cells once it is interpolated")
        for factor, km in zip(factors, sides_km, strict=True):
            points = _refined(points, factor, km).swapaxes(0, 1)
        lat, lon = unproject(points[..., :2])
        account = f"{about} were interpolated to {COARSEST_KM} km or less."
    points = points[in_europe(lat, lon) & np.isfinite(points).all(-1)]
    points = points[np.lexsort(points.T[::-1])]
    return Spread(points[:, :2].copy(), points[:, 2].copy(), account)


def _positions_km(lat: Floats, lon: Floats) -> Floats:
    xy_km = project_km(lat, lon)
    return np.where(np.isfinite(xy_km), xy_km, np.nan)


def _sides_km(layout: Layout) -> tuple[float, float]:
    """Return how far apart rows and columns are where they are wide, or 0 if there is one."""
    (rows, next_rows), (columns, next_columns) = _probes(layout.rows), _probes(layout.columns)
    here, *neighbours = (
        layout.locate(*cells)
        for cells in ((rows, columns), (next_rows, columns), (rows, next_columns))
    )
    sides_km = []
    for there in neighbours:
        apart_km = np.linalg.norm(_positions_km(*there) - _positions_km(*here), axis=-1)
        apart_km = apart_km[in_europe(*here) & (apart_km > 0)]
        sides_km.append(float(np.quantile(apart_km, 0.9)) if len(apart_km) else 0.0)
    return sides_km[0], sides_km[1]


def _probes(indices: Indices) -> tuple[Indices, Indices]:
    """Return some of the indices, and a neighbour of each."""
    at = np.linspace(0, len(indices) - 1, min(len(indices), PROBES)).astype(np.intp)
    return indices[at], indices[np.where(at + 1 < len(indices), at + 1, at - 1)]


def _averaged(layout: Layout, amount_mm: Cells) -> tuple[Floats, Floats]:
    """Average the cells whose centres lie in each node's cell, a band of rows at a time."""
    sums_mm, counts = np.zeros((2, _NODES_ACROSS**2))
    shape, origin = (_NODES_ACROSS, _NODES_ACROSS), _NODES_ACROSS // 4
    height = max(BAND_CELLS // len(layout.columns), 1)
    for top in range(0, len(layout.rows), height):
        lat, lon = layout.locate(layout.rows[top : top + height], layout.columns)
        band_mm = amount_mm[top : top + height]
        kept = in_europe(lat, lon) & ~np.isnan(band_mm)
        cells = (project_km(lat[kept], lon[kept]) // NODE_KM).astype(np.intp) + origin
        nodes = np.ravel_multi_index(tuple(cells.T), shape)
        np.add.at(sums_mm, nodes, band_mm[kept].astype(float))
        np.add.at(counts, nodes, 1.0)
    nodes = np.flatnonzero(counts)
    xy_km = (np.column_stack(np.unravel_index(nodes, shape)) - origin + 0.5) * NODE_KM
    return xy_km, sums_mm[nodes] / counts[nodes]


def _refined(points: Floats, factor: int, side_km: float) -> Floats:
    """Put `factor - 1` rows between each two. Next to a missing cell, they are missing too."""
    change = np.diff(points, axis=0)
    # Rows that are far apart are the two edges of a hole in the grid.
    change[np.linalg.norm(change[..., :2], axis=-1) > 2 * side_km] = np.nan
    refined = np.empty(((len(points) - 1) * factor + 1, *points.shape[1:]))
    refined[::factor] = points
    for step in range(1, factor):
        refined[step::factor] = points[:-1] + change * (step / factor)
    return refined
