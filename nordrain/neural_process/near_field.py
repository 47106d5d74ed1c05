"""Detail finer than the lattice: each place attends to the context points just round it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from nordrain.neural_process.lattice import Stencil
from nordrain.neural_process.neighbours import Neighbours
from nordrain.neural_process.places import Places

if TYPE_CHECKING:
    from jaxtyping import Float


@dataclass(frozen=True)
class Messages:
    """What each source tells the places near it, once for each kernel."""

    neighbours: Neighbours
    xyz_km: Float[Tensor, "3 source"]
    strength: Float[Tensor, "kernel source"]
    content: Float[Tensor, "source kernel channel"]


class NearField(nn.Module):
    """Attention by distance and height, against a silent entry that wins as the weights fade.

    It lets a map pass through its readings, and resolves networks denser than the lattice.
    """

    def __init__(self, inputs: int, outputs: int, scales_km: list[float], radius_km: float) -> None:
        super().__init__()
        self.radius_km = radius_km
        self.log_scale_km = nn.Parameter(torch.tensor(scales_km).log()[:, None])
        # At the start, 100 m of height counts as 1 km of distance.
        self.log_height_stretch = nn.Parameter(torch.tensor(10.0).log())
        self.compose = nn.Sequential(
            nn.Linear(inputs, 2 * outputs),
            nn.SiLU(),
            nn.Linear(2 * outputs, len(scales_km) * (outputs + 1)),
        )

    def prepare(
        self,
        neighbours: Neighbours,
        xyz_km: Float[Tensor, "3 source"],
        features: Float[Tensor, "source input"],
    ) -> Messages:
        composed = self.compose(features).unflatten(1, (len(self.log_scale_km), -1))
        strength = (2 + 3 * composed[..., 0].T.contiguous().tanh()).exp()
        return Messages(neighbours, xyz_km, strength, composed[..., 1:].contiguous())

    def forward(
        self,
        messages: Messages,
        targets: Places,
        stencil: Stencil,
        hidden: Float[Tensor, "place output"],
    ) -> Float[Tensor, "place output"]:
        """Add what the sources say to `hidden`, in place. Heights that are NaN count as equal."""
        target, source, starts = messages.neighbours.pairs(stencil)
        cells = targets.height_m.shape[2:]

        def of_source(values: Float[Tensor, " source"]) -> Float[Tensor, "pair *cell"]:
            return values.index_select(0, source).view(-1, *[1] * len(cells))

        east, north, up = (
            (here - of_source(there)).square_()
            for here, there in zip(targets.xyz_km_of(target), messages.xyz_km, strict=True)
        )
        flat_km2 = east + north
        taper = (1 - flat_km2 / self.radius_km**2).clamp_(min=0).square_()
        apart_km2 = flat_km2 + up.nan_to_num_() * (2 * self.log_height_stretch).exp()
        shares = []
        for log_scale_km, strength in zip(self.log_scale_km, messages.strength, strict=True):
            fall = (1 + apart_km2 * (-2 * log_scale_km).exp()).square()
            weight = taper * of_source(strength) / fall
            total = weight.new_ones(len(starts), *cells).index_add_(0, target, weight)
            shares.append(weight / total.index_select(0, target))

        if cells:  # a tile's cells share their sources, which makes the sum a matrix product
            said = torch.stack(shares, 1).mT @ messages.content.index_select(0, source)
            hidden.view(len(starts), -1).index_add_(0, target, said.flatten(1))
        else:
            for share, content in zip(shares, messages.content.unbind(1), strict=True):
                hidden += functional.embedding_bag(
                    source, content.contiguous(), starts, mode="sum", per_sample_weights=share
                )
        return hidden
