"""A day's rain at one place: dry, or else a Gamma amount."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nordrain.distributions import gamma, tables


@dataclass(frozen=True)
class BernoulliGamma:
    """Exactly 0 with probability `1 - wet_probability`. Arguments broadcast as in torch."""

    wet_probability: Tensor
    shape: Tensor
    scale_mm: Tensor

    @property
    def mean_mm(self) -> Tensor:
        return self.wet_probability * self.shape * self.scale_mm

    def log_likelihood(self, amount_mm: Tensor) -> Tensor:
        """Return the log of the mass at 0, or of the density per mm above it."""
        wet = amount_mm > 0
        # The branch that is not taken must stay finite, or its gradient would be NaN.
        x = torch.where(wet, amount_mm / self.scale_mm, 1)
        density = gamma.log_density(self.shape, x) - self.scale_mm.log()
        occurrence = torch.where(wet, self.wet_probability, 1 - self.wet_probability).log()
        return occurrence + torch.where(wet, density, 0)

    def cdf(self, amount_mm: Tensor) -> Tensor:
        """Return P(amount <= amount_mm)."""
        return 1 - self.wet_probability * (1 - gamma.cdf(self.shape, amount_mm / self.scale_mm))

    def exceedance(self, threshold_mm: Tensor) -> Tensor:
        """Return P(amount > threshold_mm), which keeps its precision where `1 - cdf` does not."""
        return self.wet_probability * tables.tail(self.shape, threshold_mm / self.scale_mm)

    def quantile_mm(self, level: float | NDArray[np.float64]) -> Tensor:
        return self._exceeded_with(self.shape.new_tensor(1 - level))

    def amount_mm_at(self, score: Tensor) -> Tensor:
        """Turn standard normal scores into amounts: the last step of a Gaussian copula."""
        return self._exceeded_with(torch.erfc(score * math.sqrt(0.5)) / 2)

    def sample_mm(self, count: int, generator: torch.Generator | None = None) -> Tensor:
        """Draw each place independently, on a new first axis."""
        size, like = (count, *self.shape.shape), self.shape
        score = torch.randn(size, generator=generator, device=like.device, dtype=like.dtype)
        return self.amount_mm_at(score)

    def crps_mm(self, amount_mm: Tensor) -> Tensor:
        """Return the continuous ranked probability score, E|X - y| - E|X - X'| / 2.

        Split both expectations by which draws are wet. For Gamma draws G and G',
        E|G - y| = y (2 F(y) - 1) - E[G] (2 F+(y) - 1), where F+ has one more unit of shape, and
        E|G - G'| / 2 = scale / Beta(1/2, shape).
        """
        wet, shape, scale_mm = self.wet_probability, self.shape, self.scale_mm
        below, below_next = (gamma.cdf(shape + step, amount_mm / scale_mm) for step in (0, 1))
        wet_error_mm = amount_mm * (2 * below - 1) - shape * scale_mm * (2 * below_next - 1)
        wet_spread_mm = scale_mm * ((shape + 0.5).lgamma() - shape.lgamma()).exp() / math.pi**0.5
        error_mm = (1 - wet) * amount_mm + wet * wet_error_mm
        return error_mm - (1 - wet) * self.mean_mm - wet**2 * wet_spread_mm

    def _exceeded_with(self, probability: Tensor) -> Tensor:
        # From the upper tail, where float32 would otherwise round the rare amounts away.
        wet_tail = (probability / self.wet_probability).clamp_(max=1)
        is_wet = (1 - wet_tail).sign_()
        return tables.quantile(self.shape, wet_tail).mul_(self.scale_mm).mul_(is_wet)
