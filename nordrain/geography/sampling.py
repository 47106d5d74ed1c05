"""Reading rasters between their cells."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional

if TYPE_CHECKING:
    from jaxtyping import Float

MOST_THREADS = 16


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
    values = interpolate(rasters, unit, align_corners=False)
    if unit.abs_().numel() and unit.amax() <= 1:
        return values
    return values.masked_fill_(torch.maximum(*unit.unbind(-1)) > 1, torch.nan)


def interpolate(
    images: Float[Tensor, "task y x"], unit: Float[Tensor, "*place 2"], *, align_corners: bool
) -> Float[Tensor, "*place"]:
    """`grid_sample` for one channel, at places from -1 to 1."""
    if len(images) == 1:  # it gives each image one thread, so pass the image as several
        images = images.expand(math.gcd(unit.numel() // 2, MOST_THREADS), -1, -1)
    return functional.grid_sample(
        images[:, None],
        unit.reshape(len(images), 1, -1, 2),
        padding_mode="border",
        align_corners=align_corners,
    ).view(unit.shape[:-1])
