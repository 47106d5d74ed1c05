"""The thesis's tasks in one dimension. The counts of points are ours."""

import math
from dataclasses import replace

import torch

from trainer.experiments.tasks.gaussian_process import EqProcess, EqTasks
from trainer.experiments.tasks.task import CPU, Layout, Task
from trainer.tasks.draws import Draws

SPARSE = Layout(1, -2, 2, least_context=1, most_context=30, targets=50)
DENSE = replace(SPARSE, most_context=100)
FEW = replace(SPARSE, least_context=5, most_context=10)

eq = EqTasks(EqProcess(length=0.25, noise_variance=0.05), SPARSE)
"""The length and the noise are ours."""


def sawtooth(tasks: int) -> Task:
    """Equation 3.9: a Fourier series cut off after 10 to 20 terms, leaning either way."""
    draws, x = Draws(tasks, CPU), DENSE.places(tasks)
    frequency = draws.uniform(3, 5) * draws.normal().sign()
    phase = 2 * math.pi * frequency * (x[..., 0] - draws.uniform(-5, 5))
    k = torch.arange(1, 21)
    weights = (-1) ** k / k * (k <= torch.randint(10, 21, (tasks, 1, 1)))
    return DENSE.split(x, 0.5 - (weights * (k * phase[..., None]).sin()).sum(-1) / math.pi)


def bimodal_sinusoid(tasks: int) -> Task:
    """Equations 3.10 and 3.11. As they are printed, the two modes lie so close that they merge."""
    draws, x = Draws(tasks, CPU), SPARSE.places(tasks)
    phase = draws.uniform(0, 2 * math.pi) + 2 * math.pi * x[..., 0] / draws.uniform(1, 2)
    mode = 0.1 * draws.normal(each=SPARSE.points).sign()
    noise = mode + draws.normal(0, math.sqrt(0.2), SPARSE.points)
    return SPARSE.split(x, draws.uniform(1, 2) * phase.sin() + noise)


def two_gaussians(tasks: int) -> Task:
    """Section 4.1.2: tell which Gaussian a place came from. The floor on the variance is ours."""
    draws = Draws(tasks, CPU)
    shift, label = draws.normal(), draws.chance(0.5, FEW.points).float()
    deviation = (0.5 + 0.2 * shift).clamp(min=0.05).sqrt()
    x = (2 * label - 1) * (1 + shift) + deviation * draws.normal(each=FEW.points)
    return FEW.split(x[..., None], label)
