"""The places of an answer: loose points, or the unmasked cells of a grid."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nordrain.geography import land
from nordrain.geography.grid import Grid
from nordrain.geography.projection import Floats
from nordrain.neural_process.latent import Noise

if TYPE_CHECKING:
    from jaxtyping import Float

Layer = NDArray[np.float32]


class Targets(Protocol):
    @property
    def xy_km(self) -> Float[Tensor, "place 2"]: ...

    @property
    def shape(self) -> tuple[int, ...]: ...

    def noise(self, noise: Noise) -> Float[Tensor, "factor place"]: ...

    def lay_out(self, values: Float[Tensor, " place"], layer: Layer) -> None:
        """Write one value for each place into an array of this shape."""


@dataclass(frozen=True)
class PointTargets:
    xy_km: Float[Tensor, "place 2"]

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.xy_km),)

    def noise(self, noise: Noise) -> Float[Tensor, "factor place"]:
        return noise.at(self.xy_km)

    def lay_out(self, values: Float[Tensor, " place"], layer: Layer) -> None:
        layer[:] = values.cpu().numpy()


class GridTargets:
    def __init__(self, grid: Grid, *, mask: bool, device: torch.device) -> None:
        self.shape: tuple[int, ...] = grid.shape
        x_km, y_km = grid.x_km, grid.y_km
        self.kept = land.near_land(x_km, y_km) if mask else np.ones(grid.shape, bool)
        self.x_km, self.y_km = (torch.from_numpy(axis).to(device) for axis in (x_km, y_km))
        by_axis = np.stack([self._of_kept(x_km), self._of_kept(y_km[:, None])])
        self.xy_km = torch.from_numpy(by_axis).to(device).T

    def noise(self, noise: Noise) -> Float[Tensor, "factor place"]:
        fields = noise.on_grid(self.x_km, self.y_km).flatten(1)
        return fields.index_select(1, torch.from_numpy(np.flatnonzero(self.kept)).to(fields.device))

    def lay_out(self, values: Float[Tensor, " place"], layer: Layer) -> None:
        layer.fill(np.nan)
        layer[self.kept] = values.cpu().numpy()

    def _of_kept(self, axis_km: Floats) -> Layer:
        return np.broadcast_to(axis_km.astype(np.float32), self.shape)[self.kept]
