"""Make tasks like requests, which may lack a date, heights, terrain, a background or gauges."""

from __future__ import annotations

import torch
from torch import Tensor

from nordrain.geography.terrain import Terrain
from trainer.tasks.backgrounds import draw_at_gauges
from trainer.tasks.draws import Draws
from trainer.tasks.task import ECHOES, Tasks, ground_under

ECHO_REACH_KM = 0.7


def vary_requests(tasks: Tasks, terrain: Terrain, background_share: float) -> Tasks:
    draws = Draws(len(tasks), tasks.gauges.device)
    has_own = tasks.background[..., 2].isfinite().any(1, keepdim=True)
    # A task's own background, a real forecast or a whole grid, is scarcer than those made here.
    wanted = draws.chance(background_share * (1 + 2 * has_own))
    background = tasks.background.clone()
    background[..., 2].masked_fill_(~wanted, torch.nan)
    made = (wanted & ~has_own)[:, 0]
    if made.any():
        background[made] = draw_at_gauges(tasks[made])

    frame = tasks.frame.masked_fill(draws.chance(0.1)[..., None], torch.nan)
    no_heights = draws.chance(0.2)
    gauges = fill_heights(tasks.gauges, terrain, frame, forget=no_heights)
    targets = fill_heights(tasks.targets, terrain, frame, forget=no_heights | draws.chance(0.2))
    # With no input at all, the model learns the climate that it must answer far from any.
    gauges[..., 3].masked_fill_(draws.chance(0.01 + 0.15 * wanted), torch.nan)

    # The wettest gauge is always echoed, since peaks are what a smooth model misses.
    wettest = gauges[..., 3].nan_to_num(-1).argmax(1)
    targets[:, -ECHOES:-1] = gauges[:, : ECHOES - 1]
    targets[:, -1:] = gauges.take_along_dim(wettest[:, None, None], dim=1)
    # Half the time it lies a little off, so that the peak fills the gauge's cell on a map.
    off = draws.chance(0.5) * draws.uniform().sqrt()
    targets[:, -1:, :2] += (ECHO_REACH_KM * off)[..., None] * draws.direction()
    targets[:, -1:, 3] *= (off * draws.normal(-0.03, 0.12)).exp()
    return Tasks(gauges, targets, background, frame, tasks.month * draws.chance(0.75)[:, 0])


def fill_heights(
    rows: Tensor, terrain: Terrain, frame: Tensor, *, forget: Tensor | bool = False
) -> Tensor:
    """Take unknown heights from the terrain, as serving does."""
    ground_m = ground_under(terrain, frame, rows[..., :2])
    rows = rows.clone()
    rows[..., 2] = torch.where(rows[..., 2].isnan() | forget, ground_m, rows[..., 2])
    return rows
