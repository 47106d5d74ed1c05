"""Tasks from simulated rain on simulated networks."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from nordrain.fields import MAX_AMOUNT_MM
from nordrain.geography.terrain import Terrain
from trainer.tasks.backgrounds import as_forecast, displaced_km, draw_grid_km
from trainer.tasks.draws import Draws
from trainer.tasks.networks import STRAYS, draw_frames, draw_network
from trainer.tasks.rain import draw_even_mm, draw_rain_mm, read_off_mm
from trainer.tasks.task import GAUGES, TARGETS, Tasks, ground_under, no_background

WIDESPREAD_SHARE = 0.2
"""Of the days with a forecast: heavy rain everywhere, half the time with no gauge to confirm it.

Nature hardly has these, but a model that has never met one may call it dry.
"""


@dataclass(frozen=True)
class Simulator:
    terrain: Terrain
    crop_km: float
    with_forecast: bool = False
    """Whether each task gets a background, for which the rain is evaluated too."""

    def draw(self, draws: Draws) -> Tasks:
        frame = draw_frames(draws, self.terrain)
        places, exists = draw_network(draws, self.terrain, frame, self.crop_km)
        if self.with_forecast:
            used = functional.pad(exists, (TARGETS, 0), value=True)
            widespread = draws.chance(WIDESPREAD_SHARE)
            rain_mm, background = self._rain_and_forecast(draws, frame, places, used, widespread)
            exists = exists & ~(widespread & draws.chance(0.5))
        else:
            rain_mm = draw_rain_mm(draws, self.terrain, frame, places)
            background = no_background(draws.tasks, draws.device)
        amount_mm = read_off_mm(draws, rain_mm)
        if not self.with_forecast:
            even_mm = draw_even_mm(draws, places[..., :2])
            even_mm[:, :STRAYS] = torch.nan  # an even day says nothing of far places
            amount_mm = torch.where(draws.chance(0.08), even_mm, amount_mm)
        # Now and then one gauge has a cloudburst, or a slip of the pen, all to itself.
        amount_mm[:, TARGETS, None] += draws.chance(0.04) * draws.log_uniform(10, 400).round()
        amount_mm[:, TARGETS:].masked_fill_(~exists, torch.nan)
        targets, gauges = torch.cat([places, amount_mm[..., None]], -1).split([TARGETS, GAUGES], 1)
        undated = torch.zeros(draws.tasks, dtype=torch.long, device=draws.device)
        return Tasks(gauges, targets, background, frame, undated)

    def _rain_and_forecast(
        self, draws: Draws, frame: Tensor, places: Tensor, used: Tensor, widespread: Tensor
    ) -> tuple[Tensor, Tensor]:
        # A forecast comes on its own grid, or read off at the gauges and the places asked for.
        grid_km = draw_grid_km(draws, self.crop_km)
        at_places_km = places[..., :2].masked_fill(~used[..., None], torch.nan)
        at_places_km = functional.pad(
            at_places_km, (0, 0, 0, grid_km.shape[1] - places.shape[1]), value=torch.nan
        )
        grid_km = torch.where(draws.chance(0.35)[..., None], at_places_km, grid_km)
        outside, grid_km = grid_km[..., 0].isnan(), grid_km.nan_to_num()
        ground_m = ground_under(self.terrain, frame, grid_km).nan_to_num()
        everywhere = torch.cat([places, torch.cat([grid_km, ground_m[..., None]], dim=-1)], dim=1)
        weather_km = torch.cat([places[..., :2], displaced_km(draws, grid_km)], dim=1)
        both_mm = draw_rain_mm(draws, self.terrain, frame, everywhere, weather_km)
        even = widespread & draws.chance(0.5)
        both_mm = both_mm * ~even + widespread * draws.log_uniform(10, MAX_AMOUNT_MM)
        rain_mm, grid_mm = both_mm.clamp(max=MAX_AMOUNT_MM).tensor_split([places.shape[1]], dim=1)
        return rain_mm, as_forecast(draws, grid_km, grid_mm.masked_fill(outside, torch.nan), ~even)
