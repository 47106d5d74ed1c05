"""Nearest neighbours for one day's places, of which there may be very many."""

import torch
from scipy.spatial import KDTree
from torch import Tensor


def nearest(
    xy_km: Tensor, asked: Tensor, source_xy_km: Tensor, present: Tensor, count: int
) -> Tensor:
    """The model's `Search`, for a single task."""
    tree = KDTree(source_xy_km[present].cpu(), balanced_tree=False)
    found = torch.from_numpy(tree.query(xy_km[asked].cpu(), k=count)[1]).to(xy_km.device)
    return found.masked_fill_(found == tree.n, -1)
