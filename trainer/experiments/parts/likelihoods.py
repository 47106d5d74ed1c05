"""The distribution of one value, given the decoder's raw outputs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import torch
from torch import Tensor, distributions
from torch.nn import functional

from nordrain import distributions as rain

if TYPE_CHECKING:
    from jaxtyping import Float


class Distribution(Protocol):
    def log_prob(self, value: Tensor) -> Tensor: ...

    def sample(self) -> Tensor: ...


class Likelihood(Protocol):
    @property
    def parameters(self) -> int:
        """How many raw outputs it takes."""

    def describe(self, y: Float[Tensor, "*point"]) -> Float[Tensor, "*point value"]:
        """Return what an encoder reads of a value."""

    def given(self, raw: Float[Tensor, "*point parameter"]) -> Distribution: ...


def value_count(likelihood: Likelihood) -> int:
    return len(likelihood.describe(torch.ones(())))


@dataclass(frozen=True)
class Gaussian:
    least_deviation: float = 0.01
    parameters = 2

    def describe(self, y: Tensor) -> Tensor:
        return y[..., None]

    def given(self, raw: Tensor) -> distributions.Normal:
        deviation = self.least_deviation + functional.softplus(raw[..., 1])
        return distributions.Normal(raw[..., 0], deviation, validate_args=False)


@dataclass(frozen=True)
class Bernoulli:
    parameters = 1

    def describe(self, y: Tensor) -> Tensor:
        return 2 * y[..., None] - 1

    def given(self, raw: Tensor) -> distributions.Bernoulli:
        return distributions.Bernoulli(logits=raw[..., 0], validate_args=False)


@dataclass(frozen=True)
class Categorical:
    classes: int

    @property
    def parameters(self) -> int:
        return self.classes

    def describe(self, y: Tensor) -> Tensor:
        return (y[..., None] == torch.arange(self.classes)).float()

    def given(self, raw: Tensor) -> distributions.Categorical:
        return distributions.Categorical(logits=raw, validate_args=False)


@dataclass(frozen=True)
class Gamma:
    """The thesis keeps the shape above 1."""

    least_shape: float = 1.0
    parameters = 2

    def describe(self, y: Tensor) -> Tensor:
        return y[..., None].sqrt() / 2

    def given(self, raw: Tensor) -> distributions.Gamma:
        span = rain.MAX_SHAPE / self.least_shape
        shape = self.least_shape * span ** (raw[..., 0] - 2).sigmoid()
        # The inverse of `describe`, so that a network starts near the scale of its inputs.
        mean = 0.01 + 4 * functional.softplus(raw[..., 1]).square()
        return distributions.Gamma(shape, shape / mean, validate_args=False)


@dataclass(frozen=True)
class BernoulliGamma:
    """Equation 5.1: occurrence and amount from one decoder."""

    amount: Gamma = Gamma()
    parameters = 3

    def describe(self, y: Tensor) -> Tensor:
        return torch.cat([self.amount.describe(y), Bernoulli().describe(y.sign())], dim=-1)

    def given(self, raw: Tensor) -> _Rain:
        amount, wet = self.amount.given(raw), raw[..., 2].clamp(-12, 12).sigmoid()
        return _Rain(wet, amount.concentration, 1 / amount.rate)


class _Rain(rain.BernoulliGamma):
    """The served distribution, under the names that torch's have."""

    def log_prob(self, value: Tensor) -> Tensor:
        return self.log_likelihood(value)

    def sample(self) -> Tensor:
        return self.sample_mm(1)[0]
