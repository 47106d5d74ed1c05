"""Each gauge, set against its neighbours and the background. No window plays a part."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from nordrain.neural_process.cross_validation import (
    NEIGHBOURS,
    Neighbourhoods,
    cross_validate,
    regional_count,
)

if TYPE_CHECKING:
    from nordrain.neural_process.inputs import Context

REGIONAL_VALUES = regional_count(predictors=4)
"""The predictors are the background, the height, and the slope along each axis."""
SLOPE_KM = (10.0, 25.0)
BACKGROUND_NEIGHBOURS = 4
BACKGROUND_REACH_KM = 70.0


def compare_gauges(context: Context) -> tuple[Tensor, Tensor]:
    """Return three values of each gauge's own, and its region's figures.

    Its own are how far it stands out, whether the background covers it, and its excess over that.
    """
    xy_km, present = context.gauges.xy_km, context.gauge_mm.isfinite()
    values = xy_km.new_zeros(*present.shape, 3 + REGIONAL_VALUES)
    if present.any():
        others = context.nearest(xy_km, present, xy_km, present, NEIGHBOURS + 1)[:, 1:]
        near = Neighbourhoods.of(xy_km[present], others, others >= 0)
        root = context.gauge_mm[present].sqrt()
        background_root, covered = _background_at_gauges(context, present)
        steps_km = torch.cat([km * torch.eye(2, device=xy_km.device) for km in SLOPE_KM])
        ahead_m, behind_m = (
            context.terrain.height_m(context.to_map(xy_km[:, :, None] + step))[present]
            for step in (steps_km, -steps_km)
        )
        rise_km = (ahead_m - behind_m).unflatten(1, (-1, 2)).mean(1) / 1000
        height_km = context.gauges.height_m[present] / 1000
        predictors = torch.column_stack([background_root, height_km / 3, rise_km / 3])
        standing, regional = cross_validate(near, root, predictors)
        excess = covered * (root - background_root).nan_to_num() / 2
        values[present] = torch.column_stack([standing / 2, covered, excess, regional])
    return values[..., :3], values[..., 3:]


def _background_at_gauges(context: Context, present: Tensor) -> tuple[Tensor, Tensor]:
    """Return the root of its amount, NaN where it is out of reach, and how well it covers."""
    known = context.background_mm.isfinite()
    xy_km = context.gauges.xy_km
    if not known.any():
        return xy_km[present][:, 0] * torch.nan, xy_km[present][:, 0] * 0
    points = context.nearest(xy_km, present, context.background_xy_km, known, BACKGROUND_NEIGHBOURS)
    apart_km = (context.background_xy_km[known][points] - xy_km[present][:, None]).norm(dim=-1)
    closeness = (1 - (apart_km / BACKGROUND_REACH_KM).square()).clamp(min=0) * (points >= 0)
    weights = closeness / (1 + apart_km.square())
    root = (context.background_mm[known][points].sqrt() * weights).sum(1) / weights.sum(1)
    return root, closeness[:, 0]
