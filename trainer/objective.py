"""What training minimises: the marginals' scores, and the latent's likelihood on groups."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from nordrain.distributions import BernoulliGamma
from nordrain.geography.terrain import Terrain
from nordrain.neural_process.lattice import Lattice
from nordrain.neural_process.model import CorrConvNP
from trainer.tasks.draws import Draws
from trainer.tasks.task import ECHOES, Tasks

if TYPE_CHECKING:
    from jaxtyping import Bool, Float

CRPS_WEIGHT = 4.0
SURPRISE_LIMIT = 8.0
"""Past this many nats the loss grows as a logarithm: one bad reading must not wreck a step."""
GROUPS, GROUP_SIZE, GROUP_SAMPLES = 12, 10, 4
SCORE_LIMIT = 3.3


@dataclass(frozen=True)
class Scores:
    """Each is 0 at an unused target."""

    used: Bool[Tensor, "task target"]
    surprise: Float[Tensor, "task target"]
    """The negative log-likelihood, bounded."""
    crps_mm: Float[Tensor, "task target"]
    rank: Float[Tensor, "task target"]
    """The probability integral transform, drawn at random within the dry share."""
    dependence: Float[Tensor, " task"]
    """Nats that the latent gains on each target of a group, over independent draws."""


def score(model: CorrConvNP, tasks: Tasks, terrain: Terrain, crop: Lattice) -> Scores:
    encoding = model.encode(tasks.context(terrain), crop, exact=False)
    prediction = model.decode(encoding, tasks.target_places)
    used, amount_mm = tasks.target_mm.isfinite(), tasks.target_mm.nan_to_num()
    marginal = BernoulliGamma(*(v.view_as(amount_mm) for v in vars(prediction.marginal).values()))

    surprise = -marginal.log_likelihood(amount_mm)
    surprise = surprise.clamp(max=SURPRISE_LIMIT) + (surprise - SURPRISE_LIMIT).relu().log1p()
    below = marginal.cdf(amount_mm).detach()
    rank = torch.where(amount_mm > 0, below, below * torch.rand_like(below))

    group = _draw_groups(tasks.targets[:, :-ECHOES, :2], used[:, :-ECHOES])
    group += torch.arange(len(tasks), device=group.device)[:, None, None] * used.shape[1]
    # Wet first: their scores are known, so the sampler has less to guess at the dry ones.
    group = group.take_along_dim(amount_mm.flatten()[group].argsort(-1, descending=True), -1)
    covariance = model.latent.covariance(
        model.loadings(encoding, prediction)[group], tasks.targets[..., :2].flatten(0, 1)[group]
    )
    limit = torch.special.ndtri(below).clamp(-SCORE_LIMIT, SCORE_LIMIT).masked_fill(~used, 10)
    gain = copula_gain(covariance, limit.flatten()[group], amount_mm.flatten()[group] > 0)
    crps_mm = marginal.crps_mm(amount_mm)
    return Scores(used, surprise * used, crps_mm * used, rank * used, gain.mean(1) / GROUP_SIZE)


def loss(scores: Scores, tasks: Tasks, dependence_weight: float) -> Tensor:
    """Each task counts alike, and its CRPS is damped by how wet its inputs are."""
    # The scale must not depend on the targets, or the score would no longer be proper.
    level_mm = tasks.gauges[..., 3].nanmean(1)
    level_mm = torch.where(level_mm.isnan(), tasks.background[..., 2].nanmean(1), level_mm)
    damping = (level_mm.nan_to_num(3) + 0.5) ** -0.6
    total = scores.surprise.sum(1) + CRPS_WEIGHT * damping * scores.crps_mm.sum(1)
    # A task with a handful of targets is mostly noise, and counts for less.
    marginal = total / scores.used.sum(1).clamp(min=30)
    return (marginal - dependence_weight * scores.dependence).mean()


def copula_gain(
    covariance: Float[Tensor, "*group place place"],
    limit: Float[Tensor, "*group place"],
    wet: Bool[Tensor, "*group place"],
    samples: int = GROUP_SAMPLES,
) -> Float[Tensor, "*group"]:
    """Return the log-likelihood of a censored Gaussian, less that of independent places.

    The latent equals `limit` where it is wet, and lies under it where it is dry. The places are
    taken in turn, and each dry one's value is drawn given those before it (the GHK sampler).
    """
    size = limit.shape[-1]
    jitter = 0.003  # keeps the factor well defined when two targets coincide
    identity = torch.eye(size, device=limit.device)
    factor = torch.linalg.cholesky_ex(covariance * (1 - jitter) + jitter * identity).L

    def log_likelihood(score: Tensor, is_wet: Tensor, spread: Tensor) -> Tensor:
        return torch.where(is_wet, -(score**2) / 2 - spread.log(), torch.special.log_ndtr(score))

    expected = limit.new_zeros(samples, *limit.shape)
    total = -log_likelihood(limit, wet, torch.ones_like(limit)).sum(-1)
    for place in range(size):
        spread = factor[..., place, place]
        score = (limit[..., place] - expected[..., place]) / spread
        total = total + log_likelihood(score, wet[..., place], spread)
        share = torch.special.ndtr(score) * torch.rand_like(score)
        innovation = torch.where(
            wet[..., place], score, torch.special.ndtri(share.clamp(1e-6, 1 - 1e-6))
        )
        expected = expected + factor[..., place] * innovation[..., None]
    return total.logsumexp(0) - total.new_tensor(samples).log()


def _draw_groups(xy_km: Tensor, used: Tensor) -> Tensor:
    """Pick targets round the first few: the very nearest, or looser sets for the long scales."""
    draws = Draws(len(xy_km), xy_km.device)
    apart_km = torch.cdist(xy_km[:, :GROUPS], xy_km) + 1
    looseness = draws.uniform(0, 1.4, GROUPS)[..., None] ** 2
    nearness = torch.randn_like(apart_km) * looseness - apart_km.log()
    return nearness.masked_fill(~used[:, None], -1e3).topk(GROUP_SIZE).indices
