"""A batch of training tasks: gauges to read and gauges to predict, on a square crop."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional

from nordrain.geography.terrain import Terrain
from nordrain.neural_process.inputs import Context
from nordrain.neural_process.places import Places

if TYPE_CHECKING:
    from jaxtyping import Float, Int

GAUGES = 640
TARGETS = 192
ECHOES = 4
"""The last targets repeat given gauges, so that a map passes through its readings."""
FAR_KM = 5000.0
BACKGROUND_SIDE = 64
BACKGROUND_POINTS = BACKGROUND_SIDE**2


@dataclass(frozen=True)
class Tasks:
    """Positions are kilometres from the crop's centre. A NaN amount marks an unused slot.

    `gauges` and `targets` hold x, y, height in metres and amount in millimetres;
    `background` holds x, y and amount.
    """

    gauges: Float[Tensor, "task gauge 4"]
    targets: Float[Tensor, "task target 4"]
    background: Float[Tensor, "task point 3"]
    frame: Float[Tensor, "task 3 2"]
    """Maps the crop onto the terrain: two axes and a centre. NaN where there is no terrain."""
    month: Int[Tensor, " task"]
    """0 where the normals say nothing of the day."""

    def __len__(self) -> int:
        return len(self.gauges)

    def __getitem__(self, index: slice | Tensor) -> Tasks:
        return Tasks(*(getattr(self, field.name)[index] for field in fields(self)))

    @classmethod
    def join(cls, parts: list[Tasks]) -> Tasks:
        return cls(*(torch.cat([getattr(p, field.name) for p in parts]) for field in fields(cls)))

    @property
    def target_places(self) -> Places:
        return Places(self.targets[..., :2], self.targets[..., 2])

    @property
    def target_mm(self) -> Float[Tensor, "task target"]:
        return self.targets[..., 3]

    def context(self, terrain: Terrain) -> Context:
        def to_map(xy_km: Tensor) -> Tensor:
            return _on_map(self.frame, xy_km.flatten(1, 2)).unflatten(1, xy_km.shape[1:3])

        gauges = Places(self.gauges[..., :2], self.gauges[..., 2])
        background = self.background[..., :2], self.background[..., 2]
        amount_mm = self.gauges[..., 3]
        return Context(gauges, amount_mm, *background, self.month, terrain, to_map, nearest)


def nearest(
    xy_km: Tensor, asked: Tensor, source_xy_km: Tensor, present: Tensor, count: int
) -> Tensor:
    """The model's `Search`, by every distance: crops are small, and a GPU has no trees."""
    found = torch.full((*asked.shape, count), -1, device=asked.device)
    numbers = torch.where(present, present.flatten().cumsum(0).view_as(present) - 1, -1)
    source_xy_km = torch.where(present[..., None], source_xy_km, FAR_KM)
    if asked.is_cuda:
        order = torch.cdist(xy_km, source_xy_km).topk(count, largest=False).indices
        return numbers[:, None].take_along_dim(order, dim=2)[asked]
    # A CPU gains more from leaving the unused slots out than from one large operation.
    for task, (here, there) in enumerate(zip(asked, present, strict=True)):
        apart_km = torch.cdist(xy_km[task, here], source_xy_km[task, there])
        order = apart_km.topk(min(count, apart_km.shape[1]), largest=False).indices
        found[task, here, : order.shape[1]] = numbers[task, there][order]
    return found[asked]


def ground_under(
    terrain: Terrain, frame: Float[Tensor, "task 3 2"], xy_km: Float[Tensor, "task place 2"]
) -> Float[Tensor, "task place"]:
    return terrain.height_m(_on_map(frame, xy_km))


def _on_map(frame: Tensor, xy_km: Tensor) -> Tensor:
    # Not a matrix product: TF32 would move the places by hundreds of metres.
    east, north, centre = frame[:, None].unbind(2)
    map_km = centre + xy_km[..., :1] * east + xy_km[..., 1:] * north
    return map_km.nan_to_num_(-1e4)  # off every raster


def no_background(tasks: int, device: torch.device) -> Float[Tensor, "task point 3"]:
    return padded_to(torch.empty(tasks, 0, 3, device=device), BACKGROUND_POINTS)


def padded_to(rows: Tensor, count: int) -> Tensor:
    """Fill each task up to `count` rows with unused slots."""
    padded = functional.pad(rows, (0, 0, 0, count - rows.shape[1]))
    padded[:, rows.shape[1] :, -1] = torch.nan
    return padded
