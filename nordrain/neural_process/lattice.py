"""The regular lattice on which the convolutions run, and the ways on and off it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional

if TYPE_CHECKING:
    from jaxtyping import Bool, Float, Int


@dataclass(frozen=True)
class Lattice:
    """A window on an endless lattice whose cell (0, 0) has its corner at the origin.

    Nodes are cell centres. Windows differ only by whole cells, so a place has the same
    interpolation weights in all of them.
    """

    spacing_km: float
    first_column: int
    first_row: int
    columns: int
    rows: int

    def grown(self, cells: int) -> Lattice:
        return Lattice(
            self.spacing_km,
            self.first_column - cells,
            self.first_row - cells,
            self.columns + 2 * cells,
            self.rows + 2 * cells,
        )

    def centres_km(self, device: torch.device, per_cell: int = 1) -> Float[Tensor, "y x 2"]:
        """Return the centres of the cells, each cut `per_cell` times along both axes."""
        x_km, y_km = (
            (first + (torch.arange(count * per_cell, device=device) + 0.5) / per_cell)
            * self.spacing_km
            for first, count in ((self.first_column, self.columns), (self.first_row, self.rows))
        )
        return torch.stack(torch.meshgrid(x_km, y_km, indexing="xy"), dim=-1)

    def locate(self, xy_km: Float[Tensor, "task place 2"]) -> tuple[Tensor, Tensor]:
        """Return column and row as fractions, which are whole at the nodes."""
        x_km, y_km = xy_km.unbind(-1)
        return (
            x_km / self.spacing_km - (self.first_column + 0.5),
            y_km / self.spacing_km - (self.first_row + 0.5),
        )

    def holds(self, xy_km: Float[Tensor, "task place 2"]) -> Bool[Tensor, "task place"]:
        """Tell which places have all four of their nodes in the window."""
        column, row = self.locate(xy_km)
        return (column >= 0) & (column < self.columns - 1) & (row >= 0) & (row < self.rows - 1)

    def surround(self, xy_km: Float[Tensor, "task place 2"]) -> Stencil:
        """Find the four nodes round each place. Places that it does not hold get edge nodes."""
        return Stencil(self.nodes_around(xy_km), self.weights_at(xy_km))

    def nodes_around(self, xy_km: Float[Tensor, "task place 2"]) -> Int[Tensor, "task*place 4"]:
        column, row = self.locate(xy_km)
        first = row.clamp_(0, self.rows - 2).int() * self.columns
        first += column.clamp_(0, self.columns - 2).int()
        task = torch.arange(len(first), dtype=first.dtype, device=first.device)
        first = first.add_(task[:, None], alpha=self.rows * self.columns).reshape(-1, 1)
        return first + first.new_tensor([0, 1, self.columns, self.columns + 1])

    def weights_at(self, xy_km: Float[Tensor, "task place 2"]) -> Float[Tensor, "task*place 4"]:
        east, north = ((position - position.floor()).flatten() for position in self.locate(xy_km))
        west, south = 1 - east, 1 - north
        return torch.stack([west * south, east * south, west * north, east * north], dim=1)


@dataclass(frozen=True)
class Stencil:
    """Bilinear weights on nodes numbered through all tasks. The south-west node comes first."""

    nodes: Int[Tensor, "place 4"]
    weights: Float[Tensor, "place 4"]

    def gather(self, table: Float[Tensor, "node channel"]) -> Float[Tensor, "place channel"]:
        return functional.embedding_bag(
            self.nodes, table, mode="sum", per_sample_weights=self.weights
        )

    def gather_rows(self, table: Float[Tensor, "node channel"]) -> Float[Tensor, "channel place"]:
        return self.gather(table).T

    def scatter(
        self, values: Float[Tensor, "place channel"], node_count: int
    ) -> Float[Tensor, "node channel"]:
        shares = (self.weights[:, :, None] * values[:, None]).flatten(0, 1)
        table = values.new_zeros(node_count, values.shape[1])
        return table.index_add_(0, self.nodes.flatten().long(), shares)


@dataclass(frozen=True)
class TileStencil(Stencil):
    """Has nodes for each tile, and weights for each of a tile's cells, which all tiles share.

    Interpolation is then a matrix product, and several times as fast.
    """

    def gather(self, table: Float[Tensor, "node channel"]) -> Float[Tensor, "place channel"]:
        weights = self.weights.expand(len(self.nodes), -1, -1)
        return torch.bmm(weights, functional.embedding(self.nodes, table)).flatten(0, 1)

    def gather_rows(self, table: Float[Tensor, "node channel"]) -> Float[Tensor, "channel place"]:
        corners = functional.embedding(self.nodes, table).permute(2, 0, 1).contiguous()
        weights = self.weights.T.contiguous().expand(len(corners), -1, -1)
        return torch.bmm(corners, weights).flatten(1)


def as_table(image: Float[Tensor, "task channel y x"]) -> Float[Tensor, "node channel"]:
    return image.permute(0, 2, 3, 1).flatten(0, 2)
