"""From the decoder's raw outputs to a distribution over all of a task's targets."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from trainer.experiments.parts.gaussians import LowRank
from trainer.experiments.parts.likelihoods import Gaussian, Likelihood

if TYPE_CHECKING:
    from jaxtyping import Float


class Independent(nn.Module):
    def __init__(self, likelihood: Likelihood) -> None:
        super().__init__()
        self.likelihood, self.size = likelihood, likelihood.parameters

    def each(self, raw: Tensor, y: Tensor) -> Float[Tensor, "sample task target"]:
        """Return each target's own log-likelihood, or 0 in an unused slot."""
        # Every likelihood allows the value 1, so the gradient stays finite.
        return self.likelihood.given(raw).log_prob(y.nan_to_num(1)) * y.isfinite()

    def log_likelihood(self, raw: Tensor, y: Tensor) -> Float[Tensor, "sample task"]:
        return self.each(raw, y).sum(-1)

    def sample(self, raw: Tensor) -> Float[Tensor, "sample task target"]:
        return self.likelihood.given(raw).sample()


class Correlated(nn.Module):
    """The GNP's equation 2.15: a Gaussian over the targets, low rank plus diagonal."""

    def __init__(self, likelihood: Likelihood, rank: int) -> None:
        super().__init__()
        if not isinstance(likelihood, Gaussian):
            raise ValueError("A low-rank output is Gaussian. For other likelihoods, use a latent.")
        self.likelihood, self.rank, self.size = likelihood, rank, likelihood.parameters + rank

    def log_likelihood(self, raw: Tensor, y: Tensor) -> Float[Tensor, "sample task"]:
        unused = y.isnan()[..., None]
        gaussian = self._gaussian(raw.masked_fill(unused, 0))
        total = gaussian.log_density(y.nan_to_num().repeat(len(raw), 1)[None, ..., None])
        # An unused slot is now an independent 0, whose density is taken out again.
        at_zero = -(2 * math.pi * gaussian.variance).log().view(*raw.shape[:3], 1) / 2
        return total.view(raw.shape[:2]) - (at_zero * unused).sum((-2, -1))

    def sample(self, raw: Tensor) -> Float[Tensor, "sample task target"]:
        return self._gaussian(raw).sample(1).view(raw.shape[:3])

    def _gaussian(self, raw: Tensor) -> LowRank:
        moments, factors = raw.flatten(0, 1).split([self.likelihood.parameters, self.rank], dim=-1)
        each = self.likelihood.given(moments)
        weights = torch.eye(self.rank)[None] / self.rank**0.5
        return LowRank(each.mean[..., None], each.variance[..., None], factors, weights)
