"""The served model's lattice, set convolution and U-Net, as an encoder and as a decoder."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from nordrain.neural_process.lattice import Lattice, Stencil, as_table
from nordrain.neural_process.set_conv import Scattered, SetConv
from nordrain.neural_process.unet import UNet
from trainer.experiments.parts.likelihoods import Likelihood, value_count
from trainer.experiments.parts.mlp import Mlp, in_bfloat16
from trainer.experiments.tasks.task import Points, Task

if TYPE_CHECKING:
    from jaxtyping import Bool, Float


class Line(Lattice):
    """A lattice one cell high, for places with one coordinate."""

    def holds(self, xy_km: Tensor) -> Bool[Tensor, "task place"]:
        return self._plane.holds(self._on_first_row(xy_km))

    def surround(self, xy_km: Tensor) -> Stencil:
        stencil = self._plane.surround(self._on_first_row(xy_km))
        task, column = (
            stencil.nodes[:, :2] // (2 * self.columns),
            stencil.nodes[:, :2] % self.columns,
        )
        return Stencil(task * self.columns + column, stencil.weights[:, :2].contiguous())

    @property
    def _plane(self) -> Lattice:
        return Lattice(self.spacing_km, self.first_column, 0, self.columns, 2)

    def _on_first_row(self, x: Tensor) -> Tensor:
        return functional.pad(x, (0, 1), value=self.spacing_km / 2)


@dataclass(frozen=True)
class ConvNetwork:
    dimensions: int
    spacing: float
    """Of the lattice, in the task's own units."""
    channels: tuple[int, ...]
    up_blocks: tuple[int, ...]
    latent_channels: int
    rank: int
    latent_gain: float = 1.0
    """Scales the latent's head. The KL sums over the nodes, so a large latent must start quiet."""
    pointwise_decoder: bool = False
    """Whether a latent is decoded at the targets alone, where the thesis has a second U-Net."""

    @property
    def width(self) -> int:
        return self.channels[0]

    def unet(self, inputs: list[int]) -> UNet:
        unet = UNet(inputs, list(self.channels), list(self.up_blocks), self.dimensions)
        return unet.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def encoder(self, likelihood: Likelihood) -> ConvEncoder:
        return ConvEncoder(self, likelihood)

    def decoder(self, channels: int, outputs: int) -> PointwiseDecoder:
        if self.pointwise_decoder:
            return PointwiseDecoder(Mlp([channels, 2 * self.width, 2 * self.width, outputs]))
        return UNetDecoder(self, channels, outputs)

    def window(self, task: Task) -> Lattice:
        """Return the cells round all of a batch's places, in a count that the U-Net can halve."""
        cells = task.context.joined(task.targets).x.flatten(0, 1) / self.spacing - 0.5
        first, last = cells.amin(0).floor().int(), cells.amax(0).floor().int() + 1
        stride = 2 ** len(self.up_blocks)
        counts = [math.ceil(count / stride) * stride for count in (last - first + 1).tolist()]
        if self.dimensions == 1:
            return Line(self.spacing, int(first), 0, counts[0], 1)
        return Lattice(self.spacing, *first.tolist(), *counts)


class ConvEncoder(nn.Module):
    def __init__(self, network: ConvNetwork, likelihood: Likelihood) -> None:
        super().__init__()
        self.likelihood = likelihood
        self.set_conv = SetConv([value_count(likelihood)], len(network.channels))
        self.unet = network.unet([count + 1 for count in self.set_conv.channels])

    def forward(self, points: Points, window: Lattice) -> Float[Tensor, "task node channel"]:
        context = Scattered(points.x, self.likelihood.describe(points.y), points.present)
        return _run(self.unet, self.set_conv([context], window))


class PointwiseDecoder(nn.Module):
    def __init__(self, mlp: Mlp) -> None:
        super().__init__()
        self.mlp = mlp

    def forward(
        self, code: Float[Tensor, "sample task node channel"], window: Lattice, x: Tensor
    ) -> Float[Tensor, "sample task target output"]:
        at_targets = window.surround(x.repeat(len(code), 1, 1)).gather(code.flatten(0, 2))
        return self.mlp(at_targets).view(len(code), *x.shape[:2], -1)


class UNetDecoder(PointwiseDecoder):
    def __init__(self, network: ConvNetwork, channels: int, outputs: int) -> None:
        super().__init__(Mlp([network.width, 2 * network.width, outputs]))
        self.unet = network.unet([channels + 1] * len(network.channels))

    def forward(self, code: Tensor, window: Lattice, x: Tensor) -> Tensor:
        pyramid = [
            code.reshape(-1, window.rows, window.columns, code.shape[-1]).permute(0, 3, 1, 2)
        ]
        for _ in self.unet.coarsen:
            pyramid.append(functional.avg_pool2d(pyramid[-1], self.unet.zoom))
        return super().forward(_run(self.unet, pyramid).unflatten(0, code.shape[:2]), window, x)


def _run(unet: UNet, pyramid: list[Tensor]) -> Float[Tensor, "task node channel"]:
    # A channel of ones stands in for the biases that the U-Net lacks. Without it, features would
    # be 0 away from the context, and no covariance could be built from them there.
    pyramid = [
        functional.pad(image.permute(0, 2, 3, 1), (0, 1), value=1).permute(0, 3, 1, 2)
        for image in pyramid
    ]
    with in_bfloat16(pyramid[0]):
        image = unet(pyramid)
    return as_table(image).float().unflatten(0, (len(image), -1))
