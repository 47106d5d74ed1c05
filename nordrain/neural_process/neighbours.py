"""Pairs of places within a fixed distance, found through the lattice's cells."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from nordrain.neural_process.lattice import Lattice, Stencil

if TYPE_CHECKING:
    from jaxtyping import Bool, Float, Int


@dataclass(frozen=True)
class Neighbours:
    """For each square between four nodes, the sources that may be in reach of a place in it."""

    sources: Int[Tensor, " entry"]
    starts: Int[Tensor, " node"]
    counts: Int[Tensor, " node"]

    @classmethod
    def index(
        cls,
        lattice: Lattice,
        xy_km: Float[Tensor, "task source 2"],
        present: Bool[Tensor, "task source"],
        radius_km: float,
    ) -> Neighbours:
        radius = radius_km / lattice.spacing_km
        steps = torch.arange(-math.ceil(radius), math.ceil(radius) + 1, device=xy_km.device)

        def squares_and_gaps(position: Tensor, nodes: int) -> tuple[Tensor, Tensor]:
            square = position.floor()[..., None] + steps
            gap = ((square + 0.5 - position[..., None]).abs() - 0.5).clamp(min=0)
            return square.long(), gap.masked_fill((square < 0) | (square >= nodes), torch.inf)

        column, row = lattice.locate(xy_km)
        columns, x_gap = squares_and_gaps(column, lattice.columns)
        rows, y_gap = squares_and_gaps(row, lattice.rows)
        near = (y_gap[..., :, None] ** 2 + x_gap[..., None, :] ** 2) < radius**2
        task, source, down, across = (near & present[..., None, None]).nonzero(as_tuple=True)
        node = (task * lattice.rows + rows[task, source, down]) * lattice.columns
        node += columns[task, source, across]
        counts = node.bincount(minlength=len(xy_km) * lattice.rows * lattice.columns)
        sources = (task * xy_km.shape[1] + source)[node.argsort(stable=True)]
        return cls(sources, counts.cumsum(0) - counts, counts)

    def count(self, nodes: Int[Tensor, "target 4"]) -> Int[Tensor, " target"]:
        return self.counts.index_select(0, nodes[:, 0])

    def pairs(self, targets: Stencil) -> tuple[Tensor, Tensor, Tensor]:
        """Return each pair's target and source, by target, and where each target's pairs start."""
        counts = self.count(targets.nodes)
        target = torch.repeat_interleave(counts)
        firsts = counts.cumsum(0) - counts
        skipped = self.starts.index_select(0, targets.nodes[:, 0]) - firsts
        entry = torch.arange(len(target), device=target.device) + skipped.index_select(0, target)
        return target, self.sources.index_select(0, entry), firsts
