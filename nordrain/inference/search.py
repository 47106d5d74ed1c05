"""Nearest neighbours for one day's places, of which there may be very many."""

from itertools import product

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from nordrain.geography.projection import Floats

BLOCK_CELLS = 48
MAX_CANDIDATES = 150
"""Past this many gauges for a block of cells, the tree is the quicker way."""


def nearest(
    xy_km: Tensor, asked: Tensor, source_xy_km: Tensor, present: Tensor, count: int
) -> Tensor:
    """The model's `Search`, for a single task."""
    tree = KDTree(source_xy_km[present].cpu(), balanced_tree=False)
    found = torch.from_numpy(tree.query(xy_km[asked].cpu(), k=count)[1]).to(xy_km.device)
    return found.masked_fill_(found == tree.n, -1)


def distance_km(gauges: KDTree, xy_km: Floats) -> Floats:
    workers = torch.get_num_threads() if len(xy_km) > 10_000 else 1
    return gauges.query(xy_km, workers=workers)[0]


def distance_on_grid_km(gauges: KDTree, x_km: Floats, y_km: Floats) -> Floats:
    """The same as `distance_km`, as [y][x], from the few gauges that a block can be nearest to."""
    blocks = list(product(*(_cut(axis_km) for axis_km in (y_km, x_km))))
    ends_km = np.array([[x_km[across][[0, -1]], y_km[down][[0, -1]]] for down, across in blocks])
    centres_km, diagonal_km = ends_km.mean(2), np.hypot(*np.ptp(ends_km, axis=2).T)
    reach_km = gauges.query(centres_km)[0] + diagonal_km + 1e-3
    counts = gauges.query_ball_point(centres_km, reach_km, return_length=True)

    square_km2 = np.empty((len(y_km), len(x_km)), np.float32)
    for (down, across), centre_km, count in zip(blocks, centres_km, counts, strict=True):
        if count > MAX_CANDIDATES:
            cells_km = np.stack(np.meshgrid(x_km[across], y_km[down]), axis=-1)
            square_km2[down, across] = gauges.query(cells_km)[0] ** 2
            continue
        near_km = gauges.data[np.atleast_1d(gauges.query(centre_km, k=count)[1])]
        east_km2 = np.square(x_km[across] - near_km[:, :1], dtype=np.float32)
        north_km2 = np.square(y_km[down] - near_km[:, 1:], dtype=np.float32)
        square_km2[down, across] = (north_km2[:, :, None] + east_km2[:, None]).min(0)
    return np.sqrt(square_km2)


def _cut(axis_km: Floats) -> list[slice]:
    return [slice(start, start + BLOCK_CELLS) for start in range(0, len(axis_km), BLOCK_CELLS)]
