"""Simulated weather-model backgrounds: the true rain, displaced, biased and noisy."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from nordrain.fields import MAX_AMOUNT_MM
from nordrain.neural_process.lattice import Lattice
from trainer.tasks.draws import Draws
from trainer.tasks.task import BACKGROUND_POINTS, BACKGROUND_SIDE, Tasks, padded_to

if TYPE_CHECKING:
    from jaxtyping import Float


def draw_grid_km(draws: Draws, crop_km: float) -> Float[Tensor, "task point 2"]:
    """Return a grid's nodes, NaN outside the crop. Serving averages fine grids to 8 km."""
    half = BACKGROUND_SIDE // 2
    unit_grid = Lattice(1, -half, -half, BACKGROUND_SIDE, BACKGROUND_SIDE).centres_km(draws.device)
    spacing_km = torch.where(draws.chance(0.5), 8, draws.log_uniform(7, 70))
    xy_km = (unit_grid.flatten(0, 1) + draws.offset() / 2) * spacing_km[..., None]
    return xy_km.masked_fill(xy_km.abs().amax(-1, keepdim=True) > crop_km / 2, torch.nan)


def displaced_km(draws: Draws, xy_km: Tensor) -> Tensor:
    """Return where the weather that a forecast puts at `xy_km` really is."""
    range_km = draws.log_uniform(40, 200)
    warp = torch.stack([draws.field(xy_km, range_km, 2.0) for _ in "xy"], dim=-1)
    return xy_km + (warp + draws.direction()) * draws.log_uniform(1, 20)[..., None]


def as_forecast(
    draws: Draws,
    xy_km: Float[Tensor, "task point 2"],
    rain_mm: Float[Tensor, "task point"],
    patchy: Tensor | bool = True,
) -> Float[Tensor, "task point 3"]:
    """Add a forecast's errors of amount, or only its bias where it is not `patchy`.

    NaN, which marks an absent point, stays NaN.
    """

    def error(shortest_km: float) -> Tensor:
        return draws.field(xy_km, draws.log_uniform(shortest_km, 300), draws.uniform(0.4, 1.2))

    typical = rain_mm.nanmean(1, keepdim=True).sqrt()
    poor = draws.normal(0, 0.45).exp() * torch.where(draws.chance(0.04), 3, 1) * patchy
    root = rain_mm.sqrt() * (draws.normal(-0.08, 0.2) + 0.17 * poor * error(12)).exp()
    root += (0.15 + 0.13 * typical) * poor * (error(30) + draws.normal(-0.1, 0.5))
    amount_mm = root.clamp(min=0).square().clamp(max=MAX_AMOUNT_MM)
    amount_mm *= amount_mm >= 0.1
    return padded_to(torch.cat([xy_km, amount_mm[..., None]], dim=-1), BACKGROUND_POINTS)


def draw_at_gauges(tasks: Tasks) -> Float[Tensor, "task point 3"]:
    """Blur the readings of the gauges and targets, so that real days can have a background too."""
    draws = Draws(len(tasks), tasks.gauges.device)
    rows = torch.cat([tasks.targets, tasks.gauges], dim=1)
    used = rows[..., 3].isfinite()
    rows = rows.take_along_dim(used.argsort(descending=True)[:, : used.sum(1).max(), None], dim=1)
    xy_km, known, root = rows[..., :2], rows[..., 3].isfinite(), rows[..., 3].nan_to_num().sqrt()
    apart = torch.cdist(displaced_km(draws, xy_km), xy_km).div_(draws.log_uniform(6, 40)[..., None])
    weights = apart.square_().add_(1).pow_(-2).mul_(known[:, None])
    # Left to the blur, a place's own reading would fill a sparse network's background.
    weights.diagonal(dim1=1, dim2=2).zero_()
    weights /= weights.sum(-1, keepdim=True).clamp(min=1e-12)
    blurred = (weights @ root[..., None])[..., 0]
    # A fine model gets some of the local detail right, and makes up as much again.
    detail = root - blurred
    size = (weights @ detail[..., None].square())[..., 0].sqrt()
    made_up = size * draws.field(xy_km, draws.log_uniform(4, 30), 0.5)
    blurred += draws.uniform(0, 0.7) * detail + draws.uniform(0.15, 0.65) * made_up
    return as_forecast(draws, xy_km, blurred.clamp(min=0).square().masked_fill(~known, torch.nan))
