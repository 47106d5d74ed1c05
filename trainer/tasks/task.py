"""A batch of training tasks: gauges to read and gauges to predict, on a square crop."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from nordrain.geography.terrain import Terrain
from nordrain.neural_process.inputs import Context, Places

if TYPE_CHECKING:
    from jaxtyping import Float

GAUGES = 640
TARGETS = 192
ECHOES = 4
"""The last targets repeat given gauges, so that a map passes through its readings."""
BACKGROUND_SIDE = 32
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
        def ground_m(xy_km: Tensor) -> Tensor:
            flat_km = xy_km.flatten(0, 1).expand(len(self), -1, -1)
            return ground_under(terrain, self.frame, flat_km).unflatten(1, xy_km.shape[:2])

        gauges = Places(self.gauges[..., :2], self.gauges[..., 2])
        background_xy_km, background_mm = self.background[..., :2], self.background[..., 2]
        return Context(gauges, self.gauges[..., 3], background_xy_km, background_mm, ground_m)


def ground_under(
    terrain: Terrain, frame: Float[Tensor, "task 3 2"], xy_km: Float[Tensor, "task place 2"]
) -> Float[Tensor, "task place"]:
    # Not a matrix product: TF32 would move the places by hundreds of metres.
    east, north, centre = frame[:, None].unbind(2)
    map_km = centre + xy_km[..., :1] * east + xy_km[..., 1:] * north
    return terrain.height_m(map_km.nan_to_num(-1e4))


def no_background(tasks: int, device: torch.device) -> Float[Tensor, "task point 3"]:
    background = torch.zeros(tasks, BACKGROUND_POINTS, 3, device=device)
    background[..., 2] = torch.nan
    return background
