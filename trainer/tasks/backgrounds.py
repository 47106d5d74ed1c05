"""Simulated weather-model backgrounds: the true rain, displaced, blurred, biased and noisy."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional

from nordrain.neural_process.lattice import Lattice
from trainer.tasks.draws import Draws
from trainer.tasks.rain import HEAVIEST_MM
from trainer.tasks.task import BACKGROUND_POINTS, BACKGROUND_SIDE, Tasks

if TYPE_CHECKING:
    from jaxtyping import Float


def draw_background(tasks: Tasks) -> Float[Tensor, "task point 3"]:
    """Work from the gauges and targets alone, so that real days can have a background too."""
    draws = Draws(len(tasks), tasks.gauges.device)
    truth = torch.cat([tasks.targets, tasks.gauges], dim=1)
    known, root = truth[..., 3].isfinite(), truth[..., 3].nan_to_num().sqrt()

    half = BACKGROUND_SIDE // 2
    unit_grid = Lattice(1, -half, -half, BACKGROUND_SIDE, BACKGROUND_SIDE).centres_km(draws.device)
    reach_km = (truth[..., :2].abs().amax(-1) * known).amax(1, keepdim=True)
    spacing_km = (reach_km / (half - 1) * draws.uniform(1, 1.3)).clamp(min=6)
    grid_km = (unit_grid.flatten(0, 1) + draws.offset() / 2) * spacing_km[..., None]
    at_gauges = functional.pad(
        truth, (0, 0, 0, BACKGROUND_POINTS - truth.shape[1]), value=torch.nan
    )
    gridded = draws.chance(0.5)
    xy_km = torch.where(gridded[..., None], grid_km, at_gauges[..., :2].nan_to_num())
    present = gridded | at_gauges[..., 3].isfinite()

    shift_km = draws.direction() * draws.log_uniform(2, 35)[..., None]
    apart = torch.cdist(xy_km + shift_km, truth[..., :2]).div_(draws.log_uniform(6, 40)[..., None])
    weights = apart.square_().add_(1).pow_(-2).mul_(known[:, None])
    blurred = (weights @ root[..., None])[..., 0] / weights.sum(-1).clamp(min=1e-12)

    def error() -> Tensor:
        return draws.field(xy_km, draws.log_uniform(12, 200), draws.uniform(0.4, 1.2))

    typical = (root.square().sum(1, keepdim=True) / known.sum(1, keepdim=True).clamp(min=1)).sqrt()
    poor = draws.normal(0.1, 0.45).exp() * torch.where(draws.chance(0.04), 3, 1)
    forecast = blurred * (draws.normal(-0.05, 0.17) + 0.17 * poor * error()).exp()
    forecast += (0.15 + 0.17 * typical) * poor * (error() + draws.normal(-0.1, 0.5))
    amount_mm = forecast.clamp(min=0).square().clamp(max=HEAVIEST_MM)
    amount_mm = (amount_mm * (amount_mm >= 0.1)).masked_fill(~present, torch.nan)
    return torch.cat([xy_km, amount_mm[..., None]], dim=-1)
