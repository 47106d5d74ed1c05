"""Monthly normals over NGCD's grid. They are part of a model, so its version fixes them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from nordrain.geography.sampling import sample

if TYPE_CHECKING:
    from jaxtyping import Float, Int

ORIGIN_KM = (4000.0, 3410.0)
SPACING_KM = 5.0
SHAPE = (12, 404, 310)
"""Months, rows from the south, and columns."""


class Normals(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.daily_mm: Tensor
        self.register_buffer("daily_mm", torch.full(SHAPE, torch.nan))

    def forward(
        self, month: Int[Tensor, " task"], xy_km: Float[Tensor, "task y x 2"]
    ) -> Float[Tensor, "task y x"]:
        """Return the mean daily amount in months 1 to 12. Month 0, an undated day, gives NaN."""
        daily_mm = sample(self.daily_mm[month - 1], ORIGIN_KM, SPACING_KM, xy_km)
        return daily_mm.masked_fill_(month[:, None, None] == 0, torch.nan)
