"""Gaussians over all the nodes of a task: diagonal, or low rank plus diagonal."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from trainer.experiments.parts.gram import weighted_gram

if TYPE_CHECKING:
    from jaxtyping import Float


@dataclass(frozen=True)
class Diagonal:
    mean: Float[Tensor, "task node channel"]
    variance: Float[Tensor, "task node channel"]

    def sample(self, count: int) -> Float[Tensor, "sample task node channel"]:
        return self.mean + self.variance.sqrt() * torch.randn(count, *self.mean.shape)

    def log_density(
        self, z: Float[Tensor, "sample task node channel"]
    ) -> Float[Tensor, "sample task"]:
        each = (z - self.mean).square() / self.variance + (2 * math.pi * self.variance).log()
        return -each.sum((-2, -1)) / 2

    def divergence_from(self, prior: Any) -> Float[Tensor, " task"]:
        """Return KL(self || prior), for a prior of the same kind."""
        ratio = self.variance / prior.variance
        each = ratio - 1 - ratio.log() + (self.mean - prior.mean).square() / prior.variance
        return each.sum((-2, -1)) / 2


@dataclass(frozen=True)
class LowRank(Diagonal):
    """Has the covariance D + V V', where `variance` is D and V is `features` times `weights`.

    V is never formed: for the thesis's 2-D network it would hold 67 million numbers a batch.
    Every method is linear in the number of nodes, by the Woodbury identity
    (D + V V')^-1 = D^-1 - D^-1 V C^-1 V' D^-1, with the small matrix C = I + V' D^-1 V.
    """

    features: Float[Tensor, "task node feature"]
    weights: Float[Tensor, "channel feature rank"]

    def sample(self, count: int) -> Float[Tensor, "sample task node channel"]:
        noise = torch.randn(count, len(self.mean), self.weights.shape[-1])
        mixed = torch.einsum("cfr,str->stfc", self.weights, noise.to(self.weights))
        return super().sample(count) + torch.einsum("tnf,stfc->stnc", self.features, mixed)

    def log_density(
        self, z: Float[Tensor, "sample task node channel"]
    ) -> Float[Tensor, "sample task"]:
        gain = self._explained(z - self.mean) - self._log_det_c
        return super().log_density(z) + gain.to(z) / 2

    def divergence_from(self, prior: Any) -> Float[Tensor, " task"]:
        """Return the diagonals' KL, and what the factors add to each term of equation 3.3."""
        precision = 1 / prior.variance
        own = self._gram(self, precision).diagonal(dim1=1, dim2=2).sum(1)
        cross = prior._gram(self, precision)
        shared = prior._gram(prior, self.variance * precision.square()) + cross @ cross.mT
        trace = own - torch.cholesky_solve(shared, prior._root_c).diagonal(dim1=1, dim2=2).sum(1)
        shift = prior._explained((self.mean - prior.mean)[None])[0]
        added = trace - shift + prior._log_det_c - self._log_det_c
        return super().divergence_from(prior) + added.to(self.mean) / 2

    @cached_property
    def _root_c(self) -> Float[Tensor, "task rank rank"]:
        c = self._gram(self, 1 / self.variance) + torch.eye(self.weights.shape[-1])
        return torch.linalg.cholesky_ex(c).L

    @property
    def _log_det_c(self) -> Float[Tensor, " task"]:
        return 2 * self._root_c.diagonal(dim1=1, dim2=2).log().sum(1)

    def _explained(self, residual: Tensor) -> Float[Tensor, "sample task"]:
        """Return r' D^-1 V C^-1 V' D^-1 r."""
        by_feature = torch.einsum("tnf,stnc->stcf", self.features, residual / self.variance)
        by_rank = torch.einsum("stcf,cfr->trs", by_feature, self.weights).double()
        return torch.linalg.solve_triangular(self._root_c, by_rank, upper=False).square().sum(1).T

    def _gram(self, other: LowRank, diagonal: Tensor) -> Float[Tensor, "task rank rank"]:
        """Return V' diag(diagonal) V_other, widened to float64 for the solves that follow."""
        by_feature = weighted_gram(self.features, diagonal, other.features)
        half = torch.einsum("tcfg,cgs->tcfs", by_feature, other.weights).flatten(1, 2)
        return (self.weights.flatten(0, 1).T @ half).double()
