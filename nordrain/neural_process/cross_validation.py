"""What a day's gauges say about that day: how rough it is, and what its rain follows.

Each gauge is kriged from its neighbours. The errors, pooled over a region, show the roughness, the
direction of the bands, and how far height, slope and the background can be trusted. Convolutions
would need a very wide view and long training to work this out.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

if TYPE_CHECKING:
    from jaxtyping import Bool, Float, Int

NEIGHBOURS = 10
REACH_KM = 300.0
RANGE_KM = 150.0
NUGGET = 0.03
POOLING_HOPS = 4
PRIOR_GAUGES = 0.15
"""Draws a region's figures towards 0 where its gauges have few neighbours, or all agree."""
OWN_PREDICTORS = 3


@dataclass(frozen=True)
class Neighbourhoods:
    """Each gauge's nearest others, and their weights in ordinary kriging."""

    others: Int[Tensor, "gauge other"]
    offset_km: Float[Tensor, "gauge other 2"]
    closeness: Float[Tensor, "gauge other"]
    """Falls to 0 at REACH_KM, and is 0 where there is no such neighbour."""
    weights: Float[Tensor, "gauge other"]
    variance: Float[Tensor, " gauge"]

    @classmethod
    def of(
        cls,
        xy_km: Float[Tensor, "gauge 2"],
        others: Int[Tensor, "gauge other"],
        found: Bool[Tensor, "gauge other"],
    ) -> Neighbourhoods:
        offset_km = xy_km[others] - xy_km[:, None]
        apart_km = offset_km.norm(dim=-1)
        closeness = (1 - (apart_km / REACH_KM).square()).clamp_(min=0) * found
        east_km, north_km = (axis[:, None] - axis[..., None] for axis in offset_km.unbind(-1))
        covariance = east_km.hypot(north_km).div_(-RANGE_KM).exp_()
        # A neighbour fades out by growing noisy.
        covariance.diagonal(dim1=1, dim2=2).add_(NUGGET / closeness.clamp(min=1e-6))
        cross = (-apart_km / RANGE_KM).exp()
        simple, of_mean = torch.linalg.solve_ex(
            covariance, torch.stack([cross, torch.ones_like(cross)], dim=-1)
        ).result.unbind(-1)
        left_over = 1 - simple.sum(1, keepdim=True)
        weights = simple + left_over * of_mean / of_mean.sum(1, keepdim=True)
        variance = 1 + NUGGET - (simple * cross).sum(1) + left_over[:, 0] ** 2 / of_mean.sum(1)
        return cls(others, offset_km, closeness, weights * (closeness > 0), variance)

    def anomaly(self, values: Float[Tensor, "gauge value"]) -> Float[Tensor, "gauge value"]:
        """Return the values less what the neighbours predict. Unknown values count as equal."""
        steps = (values[:, None] - values[self.others]).nan_to_num_()
        return (steps * self.weights[..., None]).sum(1)

    def pooled(self, values: Float[Tensor, "gauge value"]) -> Float[Tensor, "gauge value"]:
        """Average over some tens of gauges, however far apart they stand."""
        shares = self.closeness / (1 + self.closeness.sum(1, keepdim=True))
        for _ in range(POOLING_HOPS):
            values = values + ((values[self.others] - values[:, None]) * shares[..., None]).sum(1)
        return values


def regional_count(predictors: int) -> int:
    return 3 + 2 * (OWN_PREDICTORS + predictors)


def cross_validate(
    near: Neighbourhoods,
    root: Float[Tensor, " gauge"],
    predictors: Float[Tensor, "gauge predictor"],
) -> tuple[Float[Tensor, " gauge"], Float[Tensor, "gauge regional"]]:
    """Return how far each gauge's root of the amount stands out, and its region's figures.

    Those are the evidence, two measures of roughness, and for each predictor the slope of the
    errors on it and their correlation with it. Predictors are in the units of the root.
    """
    error = near.anomaly(root[:, None])
    expected = root[:, None] - error
    level = expected.clamp(min=0)
    # What would change if kriging were smoother, or stretched along either pair of axes.
    apart_km = near.offset_km.norm(dim=-1) + 1e-3
    east, north = (near.offset_km / apart_km[..., None]).unbind(-1)
    even = near.closeness / (near.closeness.sum(1, keepdim=True) + 1e-6)
    stretch = near.weights.abs() * 2
    changes = torch.stack([even, stretch * (east**2 - north**2), stretch * 2 * east * north], -1)
    own = (changes * (root[near.others] - expected)[..., None]).sum(1)
    # The effect of the ground grows with the rain, and the background's is rain already.
    given = near.anomaly(predictors)
    given = torch.cat([given[:, :1], given[:, 1:] * level], dim=1)

    spread = near.variance.sqrt()[:, None] * (0.8 + 0.4 * level)
    error, explaining = error / spread, torch.cat([own, given], dim=1) / spread
    # One false reading must not speak for its region.
    error, explaining = 2 * (error / 2).tanh(), 2 * (explaining / 2).tanh()
    # Dry gauges among dry neighbours say nothing of the rain's roughness.
    evidence = (2 * (level + root[:, None])).tanh() * near.closeness.amax(1, keepdim=True)
    terms = [torch.ones_like(error), error.abs(), error**2, error * explaining, explaining**2]
    evidence, absolute, square, product, size = near.pooled(torch.cat(terms, 1) * evidence).split(
        [term.shape[1] for term in terms], dim=1
    )
    trust = evidence / (evidence + PRIOR_GAUGES)
    roughness = torch.cat([absolute / (evidence + 1e-3), (square / (evidence + 1e-3)).sqrt()], 1)
    regional = [
        evidence,
        trust * (2 * roughness + 0.05).log(),
        (product / (size + 0.1 * square + 1e-3)).tanh(),
        2 * product / (size * square + 1e-5).sqrt(),
    ]
    return error[:, 0], torch.cat(regional, dim=1)
