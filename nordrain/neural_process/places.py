"""Where the model is given values, and where it is asked for them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import torch
from torch import Tensor

from nordrain.neural_process.lattice import Lattice, Stencil, TileStencil

if TYPE_CHECKING:
    from jaxtyping import Float, Int


@dataclass(frozen=True)
class Places:
    """Positions, with heights that are NaN where unknown."""

    xy_km: Float[Tensor, "task place 2"]
    height_m: Float[Tensor, "task place *cell"]

    def __getitem__(self, places: slice | Tensor) -> Self:
        return replace(self, xy_km=self.xy_km[:, places], height_m=self.height_m[:, places])

    @property
    def cells(self) -> int:
        return self.height_m.shape[2:].numel()

    @property
    def xyz_km(self) -> Float[Tensor, "3 task*place"]:
        return torch.stack([*self.xy_km.unbind(-1), self.height_m / 1000]).flatten(1)

    def bounds_km(self) -> Float[Tensor, "2 2"]:
        """Return the south-west and north-east corners, on the CPU."""
        return _bounds_km(self.xy_km)

    def stencil(self, lattice: Lattice) -> Stencil:
        return lattice.surround(self.xy_km)

    def xyz_km_of(self, chosen: Int[Tensor, " chosen"]) -> list[Float[Tensor, "chosen *cell"]]:
        return [axis_km.index_select(0, chosen) for axis_km in self.xyz_km]


@dataclass(frozen=True)
class Tiles(Places):
    """A map's cells, in groups that lie alike between four nodes, and so can share their work.

    `xy_km` is each tile's first cell, and `height_m` has a last axis for all of its cells.
    """

    within_km: Float[Tensor, "cell 2"]

    def bounds_km(self) -> Float[Tensor, "2 2"]:
        return super().bounds_km() + _bounds_km(self.within_km)

    def stencil(self, lattice: Lattice) -> Stencil:
        first_tile_km = self.xy_km[:, :1] + self.within_km
        return TileStencil(lattice.nodes_around(self.xy_km), lattice.weights_at(first_tile_km))

    def xyz_km_of(self, chosen: Int[Tensor, " chosen"]) -> list[Float[Tensor, "chosen *cell"]]:
        first_km = self.xy_km[0].index_select(0, chosen).split(1, dim=1)
        x_km, y_km = map(torch.add, first_km, self.within_km.T.contiguous())
        return [x_km, y_km, self.height_m[0].index_select(0, chosen) / 1000]


def _bounds_km(xy_km: Tensor) -> Float[Tensor, "2 2"]:
    return torch.tensor([axis_km.aminmax() for axis_km in xy_km.unbind(-1)]).T
