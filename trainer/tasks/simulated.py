"""Tasks from simulated rain on simulated networks."""

from __future__ import annotations

from dataclasses import dataclass

import torch

from nordrain.geography.terrain import Terrain
from trainer.tasks.draws import Draws
from trainer.tasks.networks import draw_frames, draw_network
from trainer.tasks.rain import draw_rain_mm, read_off_mm
from trainer.tasks.task import GAUGES, TARGETS, Tasks, no_background


@dataclass(frozen=True)
class Simulator:
    terrain: Terrain
    crop_km: float

    def draw(self, draws: Draws) -> Tasks:
        frame = draw_frames(draws, self.terrain)
        places, exists = draw_network(draws, self.terrain, frame, self.crop_km)
        amount_mm = read_off_mm(draws, draw_rain_mm(draws, self.terrain, frame, places))
        # Now and then one gauge has a cloudburst, or a slip of the pen, all to itself.
        amount_mm[:, TARGETS, None] += draws.chance(0.04) * draws.log_uniform(10, 400).round()
        amount_mm[:, TARGETS:].masked_fill_(~exists, torch.nan)
        targets, gauges = torch.cat([places, amount_mm[..., None]], -1).split([TARGETS, GAUGES], 1)
        undated = torch.zeros(draws.tasks, dtype=torch.long, device=draws.device)
        return Tasks(gauges, targets, no_background(draws.tasks, draws.device), frame, undated)
