"""Which gauges are held out together."""

import numpy as np
from scipy.spatial import KDTree

from nordrain.gauges.merging import Indices
from nordrain.geography.projection import Floats

FOLDS = 4
"""Each costs one encoding. Eight find no more faults on real days."""
NEIGHBOURS = 4 * FOLDS


def spread_folds(xy_km: Floats) -> Indices:
    """Number each gauge's fold, so that its nearest neighbours are in other folds.

    Each gauge in turn joins the fold that keeps furthest away from it. The most crowded choose
    first, since they have the most to lose.
    """
    distance_km, nearest = KDTree(xy_km).query(xy_km, k=NEIGHBOURS)
    # The tree pads its answer with one index past the end, which stays in no fold.
    folds = [-1] * (len(xy_km) + 1)
    for gauge in np.argsort(distance_km[:, 1], kind="stable").tolist():
        free = list(range(FOLDS))
        for neighbour in nearest[gauge].tolist():
            if len(free) > 1 and folds[neighbour] in free:
                free.remove(folds[neighbour])
        folds[gauge] = free[0]
    return np.array(folds[:-1], np.intp)
