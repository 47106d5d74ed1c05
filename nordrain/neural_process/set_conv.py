"""Set convolution: from values at scattered places to channels on the lattice."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import torch
from torch import Tensor
from torch.nn import functional

from nordrain.neural_process.lattice import Lattice

if TYPE_CHECKING:
    from jaxtyping import Bool, Float

EMPTY_DENSITY = 0.02
"""Means fade to 0 below this density, so that the channels are continuous in position."""


class ContextSet(Protocol):
    def sums_on(self, lattice: Lattice) -> Float[Tensor, "task channel y x"]:
        """Return, for each node, the weighted sums of the channels of `moments`."""


@dataclass(frozen=True)
class Scattered:
    """Values at any places. With `saturate`, more than one place to a cell counts as one."""

    xy_km: Float[Tensor, "task place 2"]
    values: Float[Tensor, "task place value"]
    present: Bool[Tensor, "task place"]
    saturate: bool = False

    def sums_on(self, lattice: Lattice) -> Float[Tensor, "task channel y x"]:
        size = (len(self.xy_km), lattice.rows, lattice.columns)
        counted = moments(self.values, self.present & lattice.holds(self.xy_km)).mT.flatten(0, 1)
        sums = lattice.surround(self.xy_km).scatter(counted, size[0] * size[1] * size[2])
        if self.saturate:
            sums = sums / sums[:, :1].clamp(min=1)
        return sums.view(*size, -1).permute(0, 3, 1, 2)


@dataclass(frozen=True)
class Gridded:
    """Values on the lattice's own cells, or on an even subdivision of them."""

    values: Float[Tensor, "task fine_y fine_x value"]
    present: Bool[Tensor, "task fine_y fine_x"]

    def sums_on(self, lattice: Lattice) -> Float[Tensor, "task channel y x"]:
        fine = moments(self.values, self.present)
        return functional.avg_pool2d(fine, fine.shape[-1] // lattice.columns)


def moments(
    values: Float[Tensor, "task *place value"], present: Bool[Tensor, "task *place"]
) -> Float[Tensor, "task channel *place"]:
    """Return 1, the values, and the square of the first value; all 0 where absent."""
    first, *others = (torch.where(present, value, 0) for value in values.unbind(-1))
    return torch.stack([present.to(first.dtype), first, *others, first.square()], dim=1)


class SetConv(torch.nn.Module):
    """Smooths each context set at the spacing of every level of the U-Net.

    A set gives its density, its mean values and the spread of its first value. All are 0 where
    the set is empty, so leaving a set out is the same as its being far away.
    """

    def __init__(self, value_counts: list[int], levels: int) -> None:
        super().__init__()
        self.levels = levels
        self.sizes = [count + 2 for count in value_counts]
        side = torch.tensor([0.25, 0.5, 0.25])
        blur = torch.outer(side, side).expand(sum(self.sizes), 1, 3, 3).clone()
        self.blur: Tensor
        self.register_buffer("blur", blur, persistent=False)

    @property
    def channels(self) -> list[int]:
        """The finest level gets the unsmoothed sums too."""
        return [2 * sum(self.sizes)] + [sum(self.sizes)] * (self.levels - 1)

    def forward(self, sets: list[ContextSet], lattice: Lattice) -> list[Tensor]:
        sums = torch.cat([context.sums_on(lattice) for context in sets], dim=1)
        sums = sums.contiguous(memory_format=torch.channels_last)
        pyramid = [torch.cat([*self._describe(sums, 0), *self._smooth(sums, 0)], dim=1)]
        for level in range(1, self.levels):
            sums = functional.avg_pool2d(sums, 2, ceil_mode=True, divisor_override=1)
            pyramid.append(torch.cat(self._smooth(sums, level), dim=1))
        return [image.contiguous(memory_format=torch.channels_last) for image in pyramid]

    def _smooth(self, sums: Tensor, level: int) -> list[Tensor]:
        smooth = functional.conv2d(sums, self.blur, padding=1, groups=len(self.blur))
        return self._describe(smooth, level)

    def _describe(self, sums: Tensor, level: int) -> list[Tensor]:
        channels = []
        for of_set in sums.contiguous().split(self.sizes, dim=1):
            density = of_set[:, :1]
            means = of_set[:, 1:] / (density + EMPTY_DENSITY)
            variance = means[:, -1:] - means[:, :1].square()
            # Softened, since a bare root would blow rounding errors up where the spread is 0.
            spread = (variance.clamp(min=0) + 0.01).sqrt() - 0.1
            channels += [(4 * density).log1p() / (1 + level), means[:, :-1], 2 * spread]
        return channels
