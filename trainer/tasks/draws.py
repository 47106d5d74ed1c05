"""Random numbers, one for each task, and random fields."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

if TYPE_CHECKING:
    from jaxtyping import Bool, Float

WAVES = 96


@dataclass(frozen=True)
class Draws:
    """Draws are columns, so that they broadcast over a task's places, unless `each` widens them."""

    tasks: int
    device: torch.device

    def uniform(self, low: float = 0, high: float = 1, each: int = 1) -> Float[Tensor, "task each"]:
        return torch.empty(self.tasks, each, device=self.device).uniform_(low, high)

    def log_uniform(self, low: float, high: float, each: int = 1) -> Float[Tensor, "task each"]:
        return self.uniform(math.log(low), math.log(high), each).exp()

    def normal(self, mean: float = 0, sd: float = 1, each: int = 1) -> Float[Tensor, "task each"]:
        return torch.empty(self.tasks, each, device=self.device).normal_(mean, sd)

    def chance(self, probability: float | Tensor, each: int = 1) -> Bool[Tensor, "task each"]:
        return self.uniform(each=each) < probability

    def direction(self, each: int = 1) -> Float[Tensor, "task each 2"]:
        angle = self.uniform(0, 2 * math.pi, each)
        return torch.stack([angle.cos(), angle.sin()], dim=-1)

    def offset(self, each: int = 1) -> Float[Tensor, "task each 2"]:
        """Return points spread evenly over the square from -1 to 1."""
        return self.uniform(-1, 1, 2 * each).view(self.tasks, each, 2)

    def rotation(self) -> Float[Tensor, "task 2 2"]:
        """Return a rotation, mirrored half the time."""
        first = self.direction()[:, 0]
        second = torch.stack([-first[:, 1], first[:, 0]], dim=-1) * self.normal().sign()
        return torch.stack([first, second], dim=1)

    def field(
        self,
        xy_km: Float[Tensor, "task place 2"],
        range_km: Float[Tensor, "task 1"],
        smoothness: float | Tensor = 1.0,
    ) -> Float[Tensor, "task place"]:
        """Evaluate a unit Matérn field, as a sum of cosines, at the task's own places only."""
        # Stratified, so that few waves still cover the spectrum's long tail.
        tail = (torch.arange(WAVES, device=self.device) + self.uniform(0.01, 1, WAVES)) / WAVES
        per_km = (2 * smoothness * (tail ** (-1 / smoothness) - 1)).sqrt() / range_km
        waves = (per_km[..., None] * self.direction(WAVES)).mT
        phase = torch.baddbmm(self.uniform(0, 2 * math.pi, WAVES)[:, None], xy_km, waves)
        return phase.cos_().sum(-1) * math.sqrt(2 / WAVES)
