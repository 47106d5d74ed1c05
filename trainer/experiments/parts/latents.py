"""From an encoder's features to the distribution of a latent on the same nodes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from nordrain.neural_process.latent import LocalisedLatent
from nordrain.neural_process.lattice import Lattice
from trainer.experiments.parts.gaussians import Diagonal, LowRank
from trainer.experiments.parts.mlp import DeepSet
from trainer.experiments.tasks.task import Points

if TYPE_CHECKING:
    from jaxtyping import Float

LEAST_VARIANCE = 1e-4


class DiagonalHead(nn.Module):
    reads_features = True

    def __init__(self, features: int, channels: int, gain: float = 1) -> None:
        super().__init__()
        self.gain = gain
        self.to_moments = nn.Linear(features, 2 * channels)

    def forward(self, features: Tensor, points: Points, window: Lattice | None) -> Diagonal:
        mean, raw = (self.gain * self.to_moments(features)).chunk(2, dim=-1)
        # Narrow at the start, or the decoder learns to ignore the latent before it says anything.
        return Diagonal(mean, LEAST_VARIANCE + functional.softplus(raw - 3))


class LowRankHead(DiagonalHead):
    """The thesis's global latent: each factor multiplies one number for the whole task."""

    def __init__(self, features: int, channels: int, rank: int, gain: float = 1) -> None:
        super().__init__(features, channels, gain)
        self.to_factors = nn.Parameter(torch.randn(channels, features, rank) / features**0.5)
        self.forced_diagonal = False
        """Equation 3.5, which makes a ConvNP of a CorrConvNP."""

    def forward(self, features: Tensor, points: Points, window: Lattice | None) -> Diagonal:
        diagonal = super().forward(features, points, window)
        if self.forced_diagonal:
            return diagonal
        return LowRank(diagonal.mean, diagonal.variance, features, self._weights())

    def _weights(self) -> Tensor:
        return self.gain * self.to_factors / self.to_factors.shape[-1] ** 0.5


class LocalisedHead(LowRankHead):
    """Each factor multiplies a smooth noise field, as in the served model."""

    def __init__(self, features: int, channels: int, scales: list[float], gain: float = 1) -> None:
        super().__init__(features, channels, len(scales), gain)
        self.fields = LocalisedLatent(scales)

    def forward(self, features: Tensor, points: Points, window: Lattice | None) -> Diagonal:
        assert window is not None
        diagonal = DiagonalHead.forward(self, features, points, window)
        loadings = torch.einsum("tnf,cfr->ntcr", features, self._weights())
        return Localised(diagonal.mean, diagonal.variance, loadings, self.fields, window)


@dataclass(frozen=True)
class Localised(Diagonal):
    """Its rank grows with the window, so it has samples but no density, and thus no ELBO."""

    loadings: Float[Tensor, "node task channel factor"]
    fields: LocalisedLatent
    window: Lattice

    def sample(self, count: int) -> Float[Tensor, "sample task node channel"]:
        centres = self.window.centres_km(self.mean.device)
        all_at_once = LocalisedLatent(list(self.fields.scales_km) * count)
        noise = all_at_once.noise(int(torch.randint(2**31, ())), 0, 0, self.mean.device)
        fields = noise.on_grid(centres[0, :, 0], centres[:, 0, 1]).flatten(1)
        varying = torch.einsum("ntcr,srn->stnc", self.loadings, fields.unflatten(0, (count, -1)))
        return super().sample(count) + varying

    def log_density(self, z: Tensor) -> Tensor:
        raise TypeError("A localised latent has no density. Use a sampled likelihood.")

    def divergence_from(self, prior: Diagonal) -> Tensor:
        raise TypeError("A localised latent has no ELBO. Use a sampled likelihood.")


class AveragedHead(nn.Module):
    """The function autoencoder's equation 15, with an encoder of its own."""

    reads_features = False

    def __init__(self, moments: MomentSet) -> None:
        super().__init__()
        self.moments = moments

    def forward(self, features: Tensor | None, points: Points, window: None) -> Diagonal:
        mean, deviation = self.moments(points).chunk(2, dim=-1)
        return Diagonal(mean, LEAST_VARIANCE + deviation.square())


class MomentSet(DeepSet):
    """Each point gives a mean and a deviation, and it is these that are averaged."""

    def each(self, pairs: Tensor) -> Tensor:
        mean, raw = super().each(pairs).chunk(2, dim=-1)
        return torch.cat([mean, functional.softplus(raw - 2)], dim=-1)
