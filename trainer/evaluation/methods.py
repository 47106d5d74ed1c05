"""The one interface of everything that is scored, and the network behind it."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from nordrain.distributions import BernoulliGamma
from nordrain.downscaler import Downscaler
from nordrain.fields import PARAMETERS
from nordrain.gauges import Background, Gauges, Points
from nordrain.geography.projection import Floats


@dataclass(frozen=True)
class Question:
    """All that a method may see. The readings at the places asked for are not in it."""

    given: Gauges
    asked: Points
    background: Background | None = None


class Forecast(Protocol):
    """The distribution of the amount at each place asked for."""

    def median_mm(self) -> Floats: ...

    def exceedance(self, threshold_mm: float) -> Floats: ...

    def cdf(self, amount_mm: Floats) -> Floats:
        """NaN for a forecast that claims no spread."""

    def crps_mm(self, amount_mm: Floats) -> Floats: ...


class Method(Protocol):
    def forecast(self, question: Question) -> Forecast: ...

    def members_mm(self, question: Question, count: int, seed: int) -> Floats:
        """Draw all places jointly, as (member, place)."""


@dataclass(frozen=True)
class Network:
    """A model, asked just as a user would ask it."""

    downscaler: Downscaler

    def forecast(self, question: Question) -> Forecast:
        answer = self.downscaler.points(
            question.given, question.asked, background=question.background, fields=PARAMETERS
        )
        parameters = (_tensor(answer[name].to_numpy()) for name in PARAMETERS)
        return BernoulliGammaForecast(BernoulliGamma(*parameters))

    def members_mm(self, question: Question, count: int, seed: int) -> Floats:
        answer = self.downscaler.points(
            question.given,
            question.asked,
            background=question.background,
            fields=["members_mm"],
            members=count,
            seed=seed,
        )
        return answer.members_mm.to_numpy().astype(np.float64)


@dataclass(frozen=True)
class BernoulliGammaForecast:
    rain: BernoulliGamma

    def median_mm(self) -> Floats:
        return self.rain.quantile_mm(0.5).numpy()

    def exceedance(self, threshold_mm: float) -> Floats:
        return self.rain.exceedance(_tensor(threshold_mm)).numpy()

    def cdf(self, amount_mm: Floats) -> Floats:
        return self.rain.cdf(_tensor(amount_mm)).numpy()

    def crps_mm(self, amount_mm: Floats) -> Floats:
        return self.rain.crps_mm(_tensor(amount_mm)).numpy()


def _tensor(values: Floats | float) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.float64)
