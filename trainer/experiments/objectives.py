"""The log-likelihood of a task's targets, and its lower bounds. Each is a sum over the targets."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from trainer.experiments.parts.outputs import Independent
from trainer.experiments.parts.process import Model, NeuralProcess
from trainer.experiments.tasks.task import Task

if TYPE_CHECKING:
    from jaxtyping import Float

Objective = Callable[[NeuralProcess, Task], Tensor]


def per_target(objective: Objective, model: Model, task: Task) -> Float[Tensor, " task"]:
    totals = [objective(part, its_task) for part, its_task in model.parts(task)]
    return task.per_target(torch.stack(totals).sum(0))


def exact(model: NeuralProcess, task: Task) -> Float[Tensor, " task"]:
    if model.latent is not None:
        raise TypeError("A model with a latent has no exact likelihood. Use `elbo` or `Sampled`.")
    return model.output.log_likelihood(model.predict(task, 1), task.targets.y)[0]


def elbo(model: NeuralProcess, task: Task) -> Float[Tensor, " task"]:
    """Equation 3.1, from one draw. Without a latent the bound is tight, and so it is `exact`."""
    if model.latent is None:
        return exact(model, task)
    prior = model.prior(task)
    posterior = model.posterior(task, prior)
    raw = model.decode(prior, posterior.sample(1), task.targets.x)
    fit = model.output.log_likelihood(raw, task.targets.y)[0]
    return fit - posterior.divergence_from(prior.latent)


@dataclass(frozen=True)
class Sampled:
    """The likelihood, averaged over draws of the latent given the context."""

    samples: int

    def __call__(self, model: NeuralProcess, task: Task) -> Float[Tensor, " task"]:
        raw = model.predict(task, self.samples)
        return _log_mean_exp(model.output.log_likelihood(raw, task.targets.y))


@dataclass(frozen=True)
class SampledInGroups:
    """The same for each target with its nearest others: a few draws can fit a few targets."""

    samples: int
    size: int

    def __call__(self, model: NeuralProcess, task: Task) -> Float[Tensor, " task"]:
        assert isinstance(model.output, Independent)
        targets = task.targets
        each = model.output.each(model.predict(task, self.samples), targets.y)
        groups = targets.groups(self.size)
        counts = groups.sum(-1).clamp(min=1)
        return (_log_mean_exp(torch.einsum("stp,tgp->stg", each, groups)) / counts).sum(-1)


@dataclass(frozen=True)
class ImportanceSampled:
    """The tightest estimate, for testing. In expectation it is still a lower bound.

    Half the draws come from the prior and half from the posterior, which has seen the targets.
    Weighting them as draws from the even mixture of the two keeps the likelihood unbiased.
    """

    samples: int

    def __call__(self, model: NeuralProcess, task: Task) -> Float[Tensor, " task"]:
        if model.latent is None:
            return exact(model, task)
        prior = model.prior(task)
        assert prior.latent is not None
        sources = prior.latent, model.posterior(task, prior)
        z = torch.cat([source.sample(self.samples // 2) for source in sources])
        densities = torch.stack([source.log_density(z) for source in sources])
        fit = model.output.log_likelihood(model.decode(prior, z, task.targets.x), task.targets.y)
        return _log_mean_exp(fit + densities[0] - _log_mean_exp(densities))


def _log_mean_exp(values: Tensor) -> Tensor:
    return values.logsumexp(0) - math.log(len(values))
