"""From the thesis's rain model to the served one, a change at a time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from nordrain.distributions import MIN_SHAPE
from nordrain.geography.terrain import Terrain
from nordrain.neural_process.model import CorrConvNP, ModelConfig
from trainer import objective
from trainer.config import TrainConfig
from trainer.experiments import models, objectives
from trainer.experiments.parts.convolutional import ConvNetwork
from trainer.experiments.parts.latents import LocalisedHead
from trainer.experiments.parts.likelihoods import Bernoulli, BernoulliGamma, Gamma, Likelihood
from trainer.experiments.parts.process import Model, NeuralProcess, SeparateModels
from trainer.experiments.tasks.gauges import CROP_KM, as_task
from trainer.tasks.task import Tasks

if TYPE_CHECKING:
    from jaxtyping import Float

NETWORK = replace(models.SMALL_2D, spacing=8.0, latent_gain=0.1)
POINTWISE = replace(NETWORK, pointwise_decoder=True)
AMOUNT = Gamma(least_shape=MIN_SHAPE)
IN_GROUPS = objectives.SampledInGroups(samples=16, size=4)
SCALES_KM = [6.0, 16.0, 45.0, 130.0] * 2


class Composed(nn.Module):
    def __init__(self, model: Model, maximised: objectives.Objective = objectives.elbo) -> None:
        super().__init__()
        self.model, self.maximised = model, maximised

    def loss(self, tasks: Tasks) -> Tensor:
        return -objectives.per_target(self.maximised, self.model, as_task(tasks)).mean()

    def members_mm(self, tasks: Tasks, count: int) -> Float[Tensor, "member task target"]:
        return self.model.members(as_task(tasks), count)


class Served(nn.Module):
    """The served model and its loss, with the U-Net and the inputs of the other rungs."""

    def __init__(self) -> None:
        super().__init__()
        sizes = list(NETWORK.channels), list(NETWORK.up_blocks)
        self.model = CorrConvNP(ModelConfig(["gauges"], NETWORK.spacing, *sizes))
        half_km = torch.full((2,), CROP_KM / 2)
        self.crop, self.terrain = self.model.core_around(-half_km, half_km), Terrain.shipped()

    def loss(self, tasks: Tasks) -> Tensor:
        scores = objective.score(self.model, tasks, self.terrain, self.crop)
        return objective.loss(scores, tasks, TrainConfig.dependence_weight)

    def members_mm(self, tasks: Tasks, count: int) -> Float[Tensor, "member task target"]:
        encoding = self.model.encode(tasks.context(self.terrain), self.crop, exact=False)
        prediction = self.model.decode(encoding, tasks.target_places)
        loadings = self.model.loadings(encoding, prediction).T
        xy_km, seed = tasks.target_places.xy_km.flatten(0, 1), int(torch.randint(2**31, ()))
        noises = (self.model.latent.noise(seed, member, 0, xy_km.device) for member in range(count))
        scores = torch.stack([(loadings * noise.at(xy_km)).sum(0) for noise in noises])
        members_mm = prediction.marginal.amount_mm_at(scores).view(count, len(tasks), -1)
        return members_mm[..., : as_task(tasks).targets.y.shape[1]]


def _with_path(network: ConvNetwork, likelihood: Likelihood) -> NeuralProcess:
    return models.corr_np(network, likelihood, deterministic_path=True)


def _separate(network: ConvNetwork) -> SeparateModels:
    return SeparateModels(_with_path(network, Bernoulli()), _with_path(network, AMOUNT))


def _localised() -> NeuralProcess:
    head = LocalisedHead(
        POINTWISE.width, POINTWISE.latent_channels, SCALES_KM, POINTWISE.latent_gain
    )
    return models.with_latent(POINTWISE, head, BernoulliGamma(AMOUNT), deterministic_path=True)


# The localised latent comes late: it has no ELBO, and many draws need a cheap decoder.
RUNGS: dict[str, Callable[[], Composed | Served]] = {
    "thesis": lambda: Composed(models.thesis_rain(NETWORK)),
    "deterministic path": lambda: Composed(_separate(NETWORK)),
    "pointwise decoder": lambda: Composed(_separate(POINTWISE)),
    "one latent": lambda: Composed(_with_path(POINTWISE, BernoulliGamma(AMOUNT))),
    "sampled likelihood": lambda: Composed(
        _with_path(POINTWISE, BernoulliGamma(AMOUNT)), IN_GROUPS
    ),
    "localised latent": lambda: Composed(_localised(), IN_GROUPS),
    "marginal head": Served,
}
