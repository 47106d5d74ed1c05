"""A neural process: an encoder, perhaps a latent, a decoder and an output."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from nordrain.neural_process.lattice import Lattice
from trainer.experiments.parts.convolutional import ConvNetwork
from trainer.experiments.parts.gaussians import Diagonal
from trainer.experiments.parts.mlp import MlpNetwork
from trainer.experiments.parts.outputs import Correlated, Independent
from trainer.experiments.tasks.task import Points, Task

if TYPE_CHECKING:
    from jaxtyping import Float

Network = MlpNetwork | ConvNetwork


@dataclass(frozen=True)
class Encoded:
    window: Lattice | None
    features: Float[Tensor, "task node channel"] | None
    latent: Diagonal | None


class NeuralProcess(nn.Module):
    """The decoder reads the latent, the encoder's features (the deterministic path), or both."""

    def __init__(
        self,
        network: Network,
        encoder: nn.Module | None,
        latent: nn.Module | None,
        output: Independent | Correlated,
        *,
        deterministic_path: bool,
    ) -> None:
        super().__init__()
        if latent is None and not deterministic_path:
            raise ValueError("A model without a latent needs the deterministic path.")
        self.network, self.deterministic_path = network, deterministic_path
        self.encoder, self.latent, self.output = encoder, latent, output
        channels = network.width * deterministic_path + network.latent_channels * bool(latent)
        self.decoder = network.decoder(channels, output.size)

    def parts(self, task: Task) -> list[tuple[NeuralProcess, Task]]:
        """Return the models whose log-likelihoods add up to this one's, each with its task."""
        return [(self, task)]

    def prior(self, task: Task) -> Encoded:
        window = self.network.window(task)
        features = self.encoder(task.context, window) if self.encoder else None
        latent = self.latent(features, task.context, window) if self.latent else None
        return Encoded(window, features, latent)

    def posterior(self, task: Task, prior: Encoded) -> Diagonal:
        """Return the latent, given the targets too."""
        assert self.latent is not None
        known = task.context.joined(task.targets)
        encoder = self.encoder if self.latent.reads_features else None
        features = encoder(known, prior.window) if encoder else None
        return self.latent(features, known, prior.window)

    def decode(
        self, prior: Encoded, z: Float[Tensor, "sample task node channel"] | None, x: Tensor
    ) -> Float[Tensor, "sample task target raw"]:
        code = [] if z is None else [z]
        if self.deterministic_path:
            assert prior.features is not None
            code.append(prior.features.expand(1 if z is None else len(z), -1, -1, -1))
        return self.decoder(torch.cat(code, dim=-1), prior.window, x)

    def predict(self, task: Task, samples: int) -> Float[Tensor, "sample task target raw"]:
        """Return the raw outputs for each draw of the latent. No target's value is read."""
        prior = self.prior(task)
        z = prior.latent.sample(samples) if prior.latent else None
        return self.decode(prior, z, task.targets.x).expand(samples, -1, -1, -1)

    def members(self, task: Task, count: int) -> Float[Tensor, "member task target"]:
        return self.output.sample(self.predict(task, count))


class SeparateModels(nn.Module):
    """Equation 5.2: one model of where it rains, and another of how much, at wet points only."""

    def __init__(self, occurrence: NeuralProcess, amount: NeuralProcess) -> None:
        super().__init__()
        self.occurrence, self.amount = occurrence, amount

    def parts(self, task: Task) -> list[tuple[NeuralProcess, Task]]:
        wet = task.map(lambda points: Points(points.x, points.y.sign()).where(points.present))
        amounts = task.map(lambda points: points.where(points.y > 0))
        return [(self.occurrence, wet), (self.amount, amounts)]

    def members(self, task: Task, count: int) -> Float[Tensor, "member task target"]:
        wet, amount = (model.members(part, count) for model, part in self.parts(task))
        return wet * amount


Model = NeuralProcess | SeparateModels
