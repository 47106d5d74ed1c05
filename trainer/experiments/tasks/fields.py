"""The thesis's tasks on a square of 60 units. The lengths and amplitudes are ours."""

import torch

from trainer.experiments.tasks.gaussian_process import EqProcess
from trainer.experiments.tasks.task import CPU, Layout, Task
from trainer.tasks.draws import Draws

SQUARE = Layout(2, 0, 60, least_context=50, most_context=100, targets=100)
LEAST_READING_MM = 0.1


def gp_cutoff(tasks: int, classes: int = 2) -> Task:
    """Section 4.1.3: a field cut at its median, or into more classes of equal size."""
    x = SQUARE.places(tasks)
    rank = EqProcess(length=10).values_at(x).argsort().argsort()
    return SQUARE.split(x, (rank * classes // SQUARE.points).float())


def gamma_process(tasks: int) -> Task:
    """Section 4.2.2: the exponential of a field, which stands in for a Gamma process."""
    x = SQUARE.places(tasks)
    return SQUARE.split(x, EqProcess(length=10, noise_variance=0.01).values_at(x).exp())


def relu_rain(tasks: int) -> Task:
    """Section 5.2: the positive part of a field, in kilometres and millimetres."""
    x, amplitude_mm = SQUARE.places(tasks), Draws(tasks, CPU).log_uniform(2, 20)
    amount_mm = amplitude_mm * EqProcess(length=20, noise_variance=0.003).values_at(x)
    return SQUARE.split(x, as_readings(amount_mm))


def as_readings(amount_mm: torch.Tensor) -> torch.Tensor:
    return amount_mm.masked_fill(amount_mm < LEAST_READING_MM, 0)
