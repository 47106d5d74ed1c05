"""Multi-layer perceptrons over sets: a task's whole context becomes one node."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from nordrain.devices import has_bfloat16
from trainer.experiments.parts.likelihoods import Likelihood, value_count
from trainer.experiments.tasks.task import Points, Task

if TYPE_CHECKING:
    from jaxtyping import Float


def in_bfloat16(like: Tensor) -> torch.autocast:
    """As the served model trains: in bfloat16 where that is native, and for gradients only."""
    wanted = torch.is_grad_enabled() and has_bfloat16(like.device)
    return torch.autocast(like.device.type, torch.bfloat16, wanted)


class Mlp(nn.Sequential):
    def __init__(self, sizes: Sequence[int]) -> None:
        layers = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU(True))]
        super().__init__(*layers[:-1])

    def forward(self, input: Tensor) -> Tensor:
        with in_bfloat16(input):
            return super().forward(input).float()


@dataclass(frozen=True)
class MlpNetwork:
    """The default sizes are the function autoencoder's."""

    dimensions: int = 1
    width: int = 128
    encoder_layers: int = 4
    decoder_layers: int = 2
    latent_channels: int = 128
    rank: int = 16
    latent_gain: float = 1.0

    def encoder(self, likelihood: Likelihood) -> DeepSet:
        return DeepSet(self, likelihood, self.width)

    def decoder(self, channels: int, outputs: int) -> MlpDecoder:
        hidden = [self.width] * self.decoder_layers
        return MlpDecoder(Mlp([channels + self.dimensions, *hidden, outputs]))

    def window(self, task: Task) -> None:
        return None


class DeepSet(nn.Module):
    def __init__(self, network: MlpNetwork, likelihood: Likelihood, outputs: int) -> None:
        super().__init__()
        self.likelihood = likelihood
        inputs = network.dimensions + value_count(likelihood)
        self.mlp = Mlp([inputs, *[network.width] * (network.encoder_layers - 1), outputs])

    def forward(self, points: Points, window: None = None) -> Float[Tensor, "task 1 channel"]:
        task, point = points.present.nonzero(as_tuple=True)
        pairs = [points.x[task, point], self.likelihood.describe(points.y[task, point])]
        shares = functional.normalize((torch.arange(len(points.x))[:, None] == task).float(), p=1)
        return (shares @ self.each(torch.cat(pairs, dim=1)))[:, None]

    def each(self, pairs: Tensor) -> Tensor:
        """Return what is averaged over a task's points."""
        return self.mlp(pairs)


class MlpDecoder(nn.Module):
    def __init__(self, mlp: Mlp) -> None:
        super().__init__()
        self.mlp = mlp

    def forward(
        self, code: Float[Tensor, "sample task 1 channel"], window: None, x: Tensor
    ) -> Float[Tensor, "sample task target output"]:
        code, x = code.expand(-1, -1, x.shape[1], -1), x.expand(len(code), -1, -1, -1)
        return self.mlp(torch.cat([code, x], dim=-1))
