"""A batch of tasks: points to read and points to predict, in one or two dimensions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

if TYPE_CHECKING:
    from jaxtyping import Bool, Float

CPU = torch.device("cpu")


@dataclass(frozen=True)
class Points:
    """A value that is NaN marks an unused slot."""

    x: Float[Tensor, "task point dimension"]
    y: Float[Tensor, "task point"]

    @property
    def present(self) -> Bool[Tensor, "task point"]:
        return self.y.isfinite()

    def where(self, kept: Tensor) -> Points:
        return Points(self.x, self.y.masked_fill(~kept, torch.nan))

    def groups(self, size: int) -> Float[Tensor, "task group point"]:
        """Mark each point and its nearest others, `size` in all. An unused slot has no group."""
        both = self.present[:, :, None] & self.present[:, None]
        apart = torch.cdist(self.x, self.x).masked_fill_(~both, torch.inf)
        nearest = apart.topk(size, largest=False).indices
        return torch.zeros_like(apart).scatter_(2, nearest, 1) * both

    def joined(self, other: Points) -> Points:
        return Points(torch.cat([self.x, other.x], dim=1), torch.cat([self.y, other.y], dim=1))


@dataclass(frozen=True)
class Task:
    context: Points
    targets: Points

    def __len__(self) -> int:
        return len(self.context.x)

    def map(self, change: Callable[[Points], Points]) -> Task:
        return Task(change(self.context), change(self.targets))

    def __getitem__(self, tasks: slice | Tensor) -> Task:
        return self.map(lambda points: Points(points.x[tasks], points.y[tasks]))

    def batches(self, size: int) -> Iterator[Task]:
        return (self[start : start + size] for start in range(0, len(self), size))

    def per_target(self, total: Float[Tensor, " task"]) -> Float[Tensor, " task"]:
        return total / self.targets.present.sum(1).clamp(min=1)


Source = Callable[[int], Task]
"""Draws this many tasks with torch's global generator."""


@dataclass(frozen=True)
class Layout:
    """Where a task's points lie, and how many of them are context."""

    dimensions: int
    low: float
    high: float
    least_context: int
    most_context: int
    targets: int

    @property
    def points(self) -> int:
        return self.most_context + self.targets

    def places(self, tasks: int) -> Float[Tensor, "task point dimension"]:
        return torch.empty(tasks, self.points, self.dimensions).uniform_(self.low, self.high)

    def split(self, x: Tensor, y: Tensor) -> Task:
        most = self.most_context
        kept = torch.arange(most) < torch.randint(self.least_context, most + 1, (len(x), 1))
        return Task(Points(x[:, :most], y[:, :most]).where(kept), Points(x[:, most:], y[:, most:]))
