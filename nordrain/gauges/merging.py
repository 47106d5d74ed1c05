"""Averaging gauges that stand too close together to tell apart."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from nordrain.geography.projection import Floats

MERGE_RADIUS_KM = 0.1

Indices = NDArray[np.intp]


def find_groups(xy_km: Floats) -> Indices:
    """Give each position its group's number, from 0 in the west, whatever their order."""
    order = np.lexsort((xy_km[:, 1], xy_km[:, 0]))
    groups = np.empty(len(order), np.intp)
    groups[order] = np.unique(_find_leaders(xy_km[order]), return_inverse=True)[1]
    return groups


def _find_leaders(xy_km: Floats) -> Indices:
    """Return, for each position, the index of the first one in its group.

    Positions come sorted by x, then y. Each one that is still free takes every free one within
    the radius. No group is then wider than twice the radius, as a chain of linked neighbours
    could be, and no list of all close pairs is built, which could be quadratic.
    """
    # A k-d tree cannot split equal points, and would compare them all with each other.
    is_new = np.ones(len(xy_km), bool)
    is_new[1:] = (xy_km[1:] != xy_km[:-1]).any(axis=1)
    first_at_place = np.flatnonzero(is_new)
    places_km = xy_km[first_at_place]

    leaders = np.arange(len(places_km))
    free = np.ones(len(places_km), bool)
    tree = KDTree(places_km, balanced_tree=False)
    distance_km, _ = tree.query(places_km, k=[2], distance_upper_bound=MERGE_RADIUS_KM)
    for place in np.flatnonzero(np.isfinite(distance_km)).tolist():
        if free[place]:
            near = np.array(tree.query_ball_point(places_km[place], MERGE_RADIUS_KM))
            near = near[free[near]]
            leaders[near] = place
            free[near] = False
    return first_at_place[leaders][np.cumsum(is_new) - 1]


def without_twins(xy_km: Floats, radius_km: float) -> NDArray[np.bool_]:
    """Mark the positions that have no earlier one within the radius."""
    single = np.ones(len(xy_km), bool)
    single[KDTree(xy_km).query_pairs(radius_km, output_type="ndarray")[:, 1]] = False
    return single


def group_means(values: Floats, groups: Indices) -> Floats:
    """Average the known values of each group. Groups are numbered from 0 without gaps."""
    known = ~np.isnan(values)
    sums, counts = np.bincount(groups, np.where(known, values, 0)), np.bincount(groups, known)
    return np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)


def merged(groups: Indices) -> list[int]:
    """Return the indices that share their group with another."""
    return np.flatnonzero(np.bincount(groups)[groups] > 1).tolist()


def merge_warnings(groups: Indices, label: Callable[[int], str]) -> list[str]:
    members: dict[int, list[int]] = {}
    for index in merged(groups):
        members.setdefault(groups[index], []).append(index)
    reason = f"gauges within {MERGE_RADIUS_KM * 1000:.0f} m are averaged"
    return [
        f"{label(index)} is merged with {label(first)}: {reason}."
        for first, *others in members.values()
        for index in others
    ]
