"""Reading rasters between their cells."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional

if TYPE_CHECKING:
    from jaxtyping import Float


def sample(
    rasters: Float[Tensor, "task y x"],
    origin_km: tuple[float, float],
    spacing_km: float,
    xy_km: Float[Tensor, "*place 2"],
) -> Float[Tensor, "*place"]:
    """Interpolate south-first rasters bilinearly, giving NaN outside them.

    With several rasters, the places' first axis says which one is read.
    """
    size_km = xy_km.new_tensor([rasters.shape[2], rasters.shape[1]]) * spacing_km
    unit = (xy_km - (xy_km.new_tensor(origin_km) + size_km / 2)).mul_(2 / size_km)
    values = functional.grid_sample(
        rasters[:, None],
        unit.reshape(len(rasters), 1, -1, 2),
        padding_mode="border",
        align_corners=False,
    ).view(xy_km.shape[:-1])
    reach = torch.maximum(*unit.abs_().unbind(-1))
    return values.masked_fill_(reach > 1, torch.nan)
