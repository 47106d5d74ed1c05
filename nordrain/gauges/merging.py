"""Averaging gauges that stand too close together to tell apart."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from nordrain.geography.projection import Floats

MERGE_RADIUS_KM = 0.1

Indices = NDArray[np.intp]


def find_leaders(xy_km: Floats) -> Indices:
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


def group_means(values: Floats, groups: Indices) -> Floats:
    """Average the known values of each group. Groups are numbered from 0 without gaps."""
    known = ~np.isnan(values)
    sums, counts = np.bincount(groups, np.where(known, values, 0)), np.bincount(groups, known)
    return np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)
