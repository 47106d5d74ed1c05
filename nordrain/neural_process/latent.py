"""The localised low-rank latent: factors that each multiply a smooth unit noise field."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

if TYPE_CHECKING:
    from jaxtyping import Float

WAVES = 64
# The shares of the noise's variance that outlive a day: a place's lasting bias, and a spell of
# similar weather. Fitted to the errors at Czech and German gauges by benchmarks/day_sums.py.
LASTING_SHARE = 0.12
SPELL_SHARE, SPELL_DAYS = 0.10, 5


@dataclass(frozen=True)
class LocalisedLatent:
    """z(x) = sum over factors of loading(x) * noise(x), with a Gaussian correlation per factor.

    An infinite scale makes its noise one number, as in the thesis's global low-rank latent.
    The shortest scale stands in for the diagonal, which would speckle a map.
    """

    scales_km: Sequence[float]

    def covariance(
        self, loadings: Float[Tensor, "*group place factor"], xy_km: Float[Tensor, "*group place 2"]
    ) -> Float[Tensor, "*group place place"]:
        apart_km2 = (xy_km[..., :, None, :] - xy_km[..., None, :, :]).square().sum(-1, keepdim=True)
        correlation = (-0.5 * apart_km2 / xy_km.new_tensor(self.scales_km).square()).exp()
        return (loadings[..., :, None, :] * loadings[..., None, :, :] * correlation).sum(-1)

    def noise(self, seed: int, member: int, day: int, device: torch.device) -> Noise:
        """Draw one member's noise for the whole plane, correlated with its other days'."""

        def normal(stream: int, period: int) -> np.ndarray:
            # NumPy cuts large numbers into words, so fix their width, lest two keys run together.
            key = np.array([seed, member, stream, period], np.uint64).view(np.uint32)
            return np.random.default_rng(key).standard_normal((2, len(self.scales_km), WAVES))

        per_km = normal(0, 0) / np.array(self.scales_km)[:, None]
        # Members change spell on different days, so the correlation falls evenly with the lag.
        spell = (day + member) // SPELL_DAYS
        # Normal weights make the sum exactly normal, however few the waves.
        cosine, sine = (
            LASTING_SHARE**0.5 * normal(1, 0)
            + SPELL_SHARE**0.5 * normal(2, spell)
            + (1 - LASTING_SHARE - SPELL_SHARE) ** 0.5 * normal(3, day)
        ) / WAVES**0.5
        waves = (*per_km, np.hypot(cosine, sine), np.arctan2(sine, cosine))
        return Noise(*(torch.from_numpy(values).to(device) for values in waves))


@dataclass(frozen=True)
class Noise:
    """Unit fields as sums of plane waves, so a value depends on its position and nothing else.

    Phases reach thousands of radians, and are therefore worked out in float64.
    """

    x_per_km: Float[Tensor, "factor wave"]
    y_per_km: Float[Tensor, "factor wave"]
    amplitude: Float[Tensor, "factor wave"]
    phase: Float[Tensor, "factor wave"]

    def at(self, xy_km: Float[Tensor, "place 2"]) -> Float[Tensor, "factor place"]:
        per_km = torch.stack([self.x_per_km, self.y_per_km], dim=-1)
        blocks = [
            self.amplitude[:, None] @ (per_km @ block.T).add_(self.phase[..., None]).cos_()
            for block in xy_km.double().split(512)
        ]
        return torch.cat(blocks, dim=-1)[:, 0].float()

    def on_grid(
        self, x_km: Float[Tensor, " x"], y_km: Float[Tensor, " y"]
    ) -> Float[Tensor, "factor y x"]:
        """The same values as `at`, by cos(a + b) = cos a cos b - sin a sin b."""
        along_x = self.x_per_km[..., None] * x_km.double()
        along_y = self.y_per_km[..., None] * y_km.double() + self.phase[..., None]
        by_x = torch.cat([along_x.cos(), along_x.sin()], dim=1).float()
        by_y = torch.cat([along_y.cos(), -along_y.sin()], dim=1)
        return (by_y * self.amplitude.repeat(1, 2)[..., None]).float().mT @ by_x
