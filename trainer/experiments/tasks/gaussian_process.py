"""Gaussian processes with the exponentiated quadratic (EQ) kernel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.distributions import Normal

from trainer.experiments.tasks.task import CPU, Layout, Task
from trainer.tasks.draws import Draws

if TYPE_CHECKING:
    from jaxtyping import Float


@dataclass(frozen=True)
class EqProcess:
    """The length and the amplitude may be columns, with a row for each task."""

    length: float | Tensor
    noise_variance: float = 1e-6
    amplitude: float | Tensor = 1.0

    def values_at(self, x: Float[Tensor, "task point dimension"]) -> Float[Tensor, "task point"]:
        root = torch.linalg.cholesky(self._covariance(x))
        return (root @ torch.randn_like(root[..., :1]))[..., 0].float()

    def log_likelihood(self, task: Task) -> Float[Tensor, " task"]:
        """Return the exact posterior's log-likelihood of the targets, which no model can beat."""
        points = task.context.joined(task.targets)
        both = points.present[:, :, None] & points.present[:, None]
        covariance = torch.where(both, self._covariance(points.x), torch.eye(both.shape[1]))
        root = torch.linalg.cholesky(covariance)
        # Each row of the root gives one point's distribution, given the points before it.
        y = points.y.nan_to_num().double()[..., None]
        score = torch.linalg.solve_triangular(root, y, upper=False)[..., 0]
        each = Normal(0, 1).log_prob(score) - root.diagonal(dim1=1, dim2=2).log()
        return (each * points.present)[:, task.context.y.shape[1] :].sum(1).float()

    def _covariance(self, x: Tensor) -> Tensor:
        scaled = x.double() / torch.as_tensor(self.length)[..., None]
        # The floor keeps denormal numbers, which are slow, out of the factorisation.
        kernel = torch.cdist(scaled, scaled).square_().mul_(-0.5).clamp_(min=-50).exp_()
        kernel *= torch.as_tensor(self.amplitude)[..., None] ** 2
        kernel.diagonal(dim1=1, dim2=2).add_(self.noise_variance)
        return kernel


@dataclass(frozen=True)
class EqTasks:
    process: EqProcess
    layout: Layout

    def __call__(self, tasks: int) -> Task:
        x = self.layout.places(tasks)
        return self.layout.split(x, self.process.values_at(x))


@dataclass(frozen=True)
class VaryingKernels:
    """The function autoencoder's task. All of the ranges, and the noise, are ours."""

    most_context: int

    def __call__(self, tasks: int) -> Task:
        draws = Draws(tasks, CPU)
        process = EqProcess(draws.uniform(0.1, 0.6), 0.02**2, draws.uniform(0.1, 1))
        return EqTasks(process, Layout(1, -2, 2, 3, self.most_context, 50))(tasks)
