"""Simulated daily rain, and what a gauge makes of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional

from nordrain.fields import MAX_AMOUNT_MM
from nordrain.geography.terrain import Terrain
from nordrain.neural_process.lattice import Lattice
from trainer.tasks.draws import Draws
from trainer.tasks.task import ground_under

if TYPE_CHECKING:
    from jaxtyping import Float

RELIEF_SPACING_KM = 6.0
UPWIND_KM = (30, 60, 110)


def draw_rain_mm(
    draws: Draws,
    terrain: Terrain,
    frame: Float[Tensor, "task 3 2"],
    places: Float[Tensor, "task place 3"],
    weather_km: Float[Tensor, "task place 2"] | None = None,
) -> Float[Tensor, "task place"]:
    """A power of the positive part of a random field, raised where the wind climbs.

    A day lies between frontal rain, which is smooth, and showers, which are patchy and skewed.
    `weather_km` moves the weather but not the ground, as a forecast's errors do.
    """
    # Rain lies in bands along its track.
    stretch = draws.log_uniform(1, 1.9) ** torch.tensor([1, -1], device=draws.device)
    weather_km = places[..., :2] if weather_km is None else weather_km
    banded_km = weather_km @ draws.rotation() * stretch[:, None]
    front = draws.field(banded_km, draws.log_uniform(70, 500), draws.uniform(0.7, 1.8))
    patches = draws.field(banded_km, draws.log_uniform(10, 60), draws.uniform(0.5, 1.3))
    cells = draws.field(banded_km, draws.log_uniform(3, 25), draws.uniform(0.5, 1.3))
    # Showers keep to one part of the weather system.
    unrest = draws.field(banded_km, draws.log_uniform(60, 300), 2.0)
    showery = (draws.normal(-1, 1.5) + unrest).sigmoid()
    lift = _lift(draws, terrain, frame, places) * (1 - 0.6 * showery)

    wetness = draws.normal(0.1, 1.15) + front + 0.7 * lift
    wetness += patches * (0.13 + 0.55 * showery) * draws.normal(0, 0.35).exp()
    # A soft edge gives the wide fringe of drizzle that real rain has.
    edge = draws.log_uniform(0.08, 0.35)
    amount = (edge * functional.softplus(wetness / edge)) ** draws.uniform(1.2, 2.0)
    roughness = (0.09 + 0.7 * showery) * draws.normal(0, 0.3).exp()
    amount *= (roughness * cells - roughness**2 / 2 + 0.5 * lift).exp()
    intensity_mm = draws.normal(0.8, 0.7).exp()
    intensity_mm *= torch.where(draws.chance(0.03), draws.log_uniform(3, 20), 1)
    return (intensity_mm * amount).clamp(max=MAX_AMOUNT_MM)


def draw_even_mm(draws: Draws, xy_km: Float[Tensor, "task place 2"]) -> Float[Tensor, "task place"]:
    """Nearly or exactly the same amount everywhere: rare in nature, but what a user tries first."""
    unevenness = draws.chance(0.5) * draws.uniform(0, 0.15)
    ripple = unevenness * draws.field(xy_km, draws.log_uniform(30, 300))
    level_mm = torch.where(
        draws.chance(0.55), draws.log_uniform(0.5, 50), draws.log_uniform(50, 900)
    )
    return (level_mm * ripple.exp()).round(decimals=1).clamp(max=MAX_AMOUNT_MM)


def read_off_mm(draws: Draws, rain_mm: Float[Tensor, "task place"]) -> Float[Tensor, "task place"]:
    """Add catch errors, dew, missed readings and rounding."""
    size = rain_mm.shape[1]
    sloppy = draws.normal(0.1, 0.45).exp()
    heavy_tailed = draws.normal(each=size) * draws.normal(0, 0.45, size).exp()
    # The error's share falls as the amount grows, which a noise in the cube root gives.
    catch = rain_mm ** (1 / 3)
    catch += sloppy * heavy_tailed * (0.05 * (4 * catch).tanh() + 0.015 * catch)
    amount_mm = catch.clamp(min=0) ** 3
    dew = draws.chance(draws.log_uniform(0.002, 0.12), size)
    amount_mm += dew * draws.normal(-2, 0.8, size).exp()
    # Drizzle goes unrecorded far more often than rain does.
    missed = draws.log_uniform(0.0005, 0.015) + draws.uniform(0, 0.5) * (-3 * amount_mm).exp()
    amount_mm *= ~draws.chance(missed, size)
    step_mm = torch.where(draws.chance(0.1), 0.2, 0.1)
    return ((amount_mm / step_mm).round() * step_mm).clamp(max=MAX_AMOUNT_MM)


def _lift(draws: Draws, terrain: Terrain, frame: Tensor, places: Tensor) -> Tensor:
    """Return the terrain's effect on the day: positive on high and windward ground."""
    xy_km, height_km = places[..., :2], places[..., 2] / 1000
    half = int((xy_km.abs().max() + max(UPWIND_KM)) / RELIEF_SPACING_KM) + 1
    nodes_km = Lattice(RELIEF_SPACING_KM, -half, -half, 2 * half, 2 * half).centres_km(draws.device)
    ground_m = ground_under(terrain, frame, nodes_km.flatten(0, 1).expand(draws.tasks, -1, -1))
    ground_m = ground_m.nan_to_num().view(draws.tasks, 1, 2 * half, 2 * half)
    hills = functional.avg_pool2d(torch.cat([ground_m / 1000, ground_m.clamp(max=1)], 1), 3, 1, 1)
    massifs = functional.avg_pool2d(hills, 7, 1, 3)
    wind = draws.direction()

    def downwind(relief: Tensor, distance_km: float | Tensor) -> Tensor:
        unit = (xy_km + wind * distance_km) / (half * RELIEF_SPACING_KM)
        return functional.grid_sample(relief, unit[:, None], align_corners=False)[:, :, 0]

    here_km, land = downwind(hills, draws.uniform(-6, 10)[..., None]).unbind(1)
    climb_km = (downwind(hills, 12) - downwind(hills, -12))[:, 0]
    ascent_km = (downwind(massifs, 25) - downwind(massifs, -25))[:, 0]
    shelter_km = sum(downwind(massifs, -km)[:, 0] for km in UPWIND_KM) / len(UPWIND_KM)
    lift = (
        draws.normal(0.6, 0.45) * here_km
        + draws.normal(0.25, 0.25) * (height_km - here_km)
        + draws.uniform(0, 0.6) * climb_km
        + draws.uniform(0, 0.9) * ascent_km
        - draws.uniform(0, 1.5) * shelter_km
        + draws.normal(0.05, 0.25) * land
    ) * draws.normal(0, 0.4).exp()
    return 2 * ((lift - lift.mean(1, keepdim=True)) / 2).tanh()
