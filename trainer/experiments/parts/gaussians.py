"""Gaussians over all the nodes of a task: diagonal, or low rank plus diagonal."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

if TYPE_CHECKING:
    from jaxtyping import Float

GRAM_BLOCK = 2**18
"""The numbers in one block of a Gram matrix's sum, which should stay in the cache."""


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
        by_feature = _WeightedGram.apply(self.features, diagonal, other.features)
        half = torch.einsum("tcfg,cgs->tcfs", by_feature, other.weights).flatten(1, 2)
        return (self.weights.flatten(0, 1).T @ half).double()


class _WeightedGram(torch.autograd.Function):
    """einsum("tnf,tnc,tng->tcfg"), in blocks, so that no node x channel x feature array is kept."""

    @staticmethod
    def forward(ctx: Any, left: Tensor, weight: Tensor, right: Tensor) -> Tensor:
        ctx.save_for_backward(left, weight, right)
        ctx.symmetric = left is right
        gram = left.new_zeros(len(left), weight.shape[2] * left.shape[2], right.shape[2])
        for at in _blocks(left, weight):
            gram[at[0]] += _outer(weight[at], left[at]).mT @ right[at]
        return gram.unflatten(1, (weight.shape[2], -1))

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        left, weight, right = ctx.saved_tensors
        to_left, to_weight, to_right = map(torch.empty_like, ctx.saved_tensors)
        # With one tensor on both sides, each gets the same gradient, which saves a product.
        upstream = ((upstream + upstream.mT) / 2 if ctx.symmetric else upstream).flatten(1, 2)
        for at in _blocks(left, weight):
            if not ctx.symmetric:
                to_right[at] = _outer(weight[at], left[at]) @ upstream[at[0]]
            to_outer = (right[at] @ upstream[at[0]].mT).unflatten(2, (weight.shape[2], -1))
            to_weight[at] = (to_outer * left[at][:, :, None]).sum(3)
            to_left[at] = to_outer.mul_(weight[at][..., None]).sum(2)
        return to_left, to_weight, to_left if ctx.symmetric else to_right


def _outer(weight: Tensor, left: Tensor) -> Tensor:
    return (weight[..., None] * left[:, :, None]).flatten(2)


def _blocks(left: Tensor, weight: Tensor) -> list[tuple[slice, slice]]:
    tasks, nodes, features = left.shape
    node_step = max(GRAM_BLOCK // (features * weight.shape[2]), 1)
    task_step = max(node_step // nodes, 1)
    return [
        (slice(task, task + task_step), slice(node, node + node_step))
        for task in range(0, tasks, task_step)
        for node in range(0, nodes, node_step)
    ]
