"""Set convolution: from values at scattered places to channels on the lattice."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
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
        if self.saturate and len(counted):
            sums /= sums[:, :1].clamp(min=1)
        return sums.view(*size, -1).permute(0, 3, 1, 2)


@dataclass(frozen=True)
class Gridded:
    """Values on the lattice's own cells, or on an even subdivision of them."""

    values: Float[Tensor, "task fine_y fine_x value"]
    present: Bool[Tensor, "task fine_y fine_x"]

    def sums_on(self, lattice: Lattice) -> Float[Tensor, "task channel y x"]:
        fine = moments(self.values, self.present)
        return block_means(fine, fine.shape[-1] // lattice.columns)


def block_means(image: Float[Tensor, "*batch y x"], side: int) -> Tensor:
    """`avg_pool2d`, which is slow unless the channels are many and last."""
    rows = image.unflatten(-2, (-1, side)).mean(-2)
    return reduce(torch.add, rows.unflatten(-1, (-1, side)).unbind(-1)) / side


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
        sums = _joined([context.sums_on(lattice) for context in sets])
        pyramid = [_describe(_joined([sums, self._smooth(sums)]), 2 * self.sizes, level=0)]
        for level in range(1, self.levels):
            sums = functional.avg_pool2d(sums, 2, ceil_mode=True, divisor_override=1)
            pyramid.append(_describe(self._smooth(sums), self.sizes, level))
        return pyramid

    def _smooth(self, sums: Tensor) -> Tensor:
        return functional.conv2d(sums, self.blur, padding=1, groups=len(self.blur))


def _joined(images: list[Tensor]) -> Tensor:
    """Keeps the channels last in memory, as the convolutions want them."""
    return torch.cat([image.movedim(1, -1).contiguous() for image in images], -1).movedim(-1, 1)


def _describe(sums: Tensor, sizes: list[int], level: int) -> Tensor:
    """Turn each set's sums into its density, means and spread, in place."""
    for of_set in sums.split(sizes, dim=1):
        density = of_set[:, 0].clone()
        of_set /= (density + EMPTY_DENSITY)[:, None]
        variance = of_set[:, -1].addcmul(of_set[:, 1], of_set[:, 1], value=-1)
        # Softened, since a bare root would blow rounding errors up where the spread is 0.
        of_set[:, -1] = 2 * ((variance.clamp_(min=0) + 0.01).sqrt_() - 0.1)
        of_set[:, 0] = (4 * density).log1p_() / (1 + level)
    return sums
