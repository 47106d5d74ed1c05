"""Simulated gauge networks on real ground: uneven, clustered, mostly on land and in valleys."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from nordrain.geography.terrain import Terrain
from trainer.tasks.draws import Draws
from trainer.tasks.task import GAUGES, TARGETS, ground_under

if TYPE_CHECKING:
    from jaxtyping import Bool, Float

# Centre and half-size, in EPSG:3035 kilometres.
NORDIC_KM = ((4700.0, 4420.0), (700.0, 950.0))
EUROPE_KM = ((4400.0, 3000.0), (1400.0, 1100.0))
THINNING_HEIGHT_M = 800
"""Gauges grow rarer by a factor of e for each such rise."""
STRAYS = 12
"""Targets anywhere in the crop, at sea and far from the network too."""


def draw_frames(draws: Draws, terrain: Terrain) -> Float[Tensor, "task 3 2"]:
    """Centre each crop on land, more often on high land, and turn it at random."""
    regions_km = torch.tensor([NORDIC_KM, EUROPE_KM], device=draws.device)
    region_km = regions_km[draws.chance(0.45).long()[:, 0]]
    tries_km = region_km[:, :1] + region_km[:, 1:] * draws.offset(32)
    height_m = terrain.height_m(tries_km).nan_to_num()
    centre_km = _choose(tries_km, height_m.clamp(max=1) * (300 + height_m.clamp(max=600)) + 1e-3, 1)
    return torch.cat([draws.rotation(), centre_km], dim=1)


def draw_network(
    draws: Draws, terrain: Terrain, frame: Float[Tensor, "task 3 2"], crop_km: float
) -> tuple[Float[Tensor, "task place 3"], Bool[Tensor, "task gauge"]]:
    """Return x, y and height of the targets followed by the gauges, and which gauges exist."""
    half_km = crop_km / 2 - 5
    spacing_km = draws.normal(3.0, 0.75).exp().clamp(2, 130)
    count = torch.where(draws.chance(0.1), draws.log_uniform(1, 60), draws.log_uniform(60, GAUGES))
    aspect = draws.normal(0, 0.3, 2).exp()
    reach_km = (spacing_km * count.clamp(min=6).sqrt() / 2 * aspect).clamp(max=half_km)
    count = count.minimum(4 * reach_km.prod(1, keepdim=True) / spacing_km**2)

    size = TARGETS + GAUGES
    tries_km = draws.offset(2 * size) * reach_km[:, None]
    ground_m = ground_under(terrain, frame, tries_km).nan_to_num()
    nearby_m = ground_under(terrain, frame, tries_km + 6 * draws.direction(2 * size)).nan_to_num()
    lowness = ((nearby_m - ground_m) / 200 - ground_m / THINNING_HEIGHT_M).clamp(
        -3, 2
    ) * draws.uniform()
    crowding = draws.field(tries_km, reach_km.mean(1, keepdim=True) / 2) * draws.uniform(0, 0.8)
    appeal = (ground_m.clamp(max=1) + 0.003) * (lowness + crowding).exp()
    xy_km = _choose(tries_km, appeal, size)
    xy_km = xy_km[:, torch.randperm(size, device=draws.device)]

    # Towns and research catchments put gauges beside others.
    host = TARGETS + (draws.uniform(each=size) * count).long().clamp(max=GAUGES - 1)
    beside_km = draws.direction(size) * draws.log_uniform(0.2, 12, size)[..., None]
    beside_km += xy_km.take_along_dim(host[..., None], dim=1)
    xy_km = torch.where(draws.chance(draws.uniform(0, 0.25), size)[..., None], beside_km, xy_km)
    xy_km[:, :STRAYS] = draws.offset(STRAYS) * (2 * reach_km[:, None] + 60).clamp(max=half_km)
    xy_km = xy_km.clamp(-half_km, half_km)

    # A real gauge stands off the raster's height, the more so in rough country.
    ground_m = ground_under(terrain, frame, xy_km).nan_to_num()
    rough_m = (
        ground_under(terrain, frame, xy_km + 2 * draws.direction(size)).nan_to_num() - ground_m
    )
    height_m = (ground_m + (5 + rough_m.abs()) * draws.normal(-0.3, 0.8, size)).clamp(min=0)
    exists = torch.arange(GAUGES, device=draws.device) < count
    return torch.cat([xy_km, height_m[..., None]], dim=-1), exists


def _choose(xy_km: Tensor, weights: Tensor, count: int) -> Tensor:
    keys = weights / torch.empty_like(weights).exponential_()
    return xy_km.take_along_dim(keys.topk(count, dim=1).indices[..., None], dim=1)
