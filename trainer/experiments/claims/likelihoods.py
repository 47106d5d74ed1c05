"""Thesis 4.3: three convolutional models with Bernoulli and Gamma likelihoods."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

from trainer.experiments import models
from trainer.experiments.bench import GENTLE_RATE, Bench, score
from trainer.experiments.parts.convolutional import ConvNetwork
from trainer.experiments.parts.likelihoods import Bernoulli, Gamma, Likelihood
from trainer.experiments.results import Panel
from trainer.experiments.tasks import curves, fields
from trainer.experiments.tasks.task import Source

CLAIM = "Thesis 4.3: CorrConvNP, then ConvNP, then ConvCNP; clearly so on the mixture only."
ORDER = ("CorrConvNP", "ConvNP", "ConvCNP")
STEPS = 800
# The source, likelihood and network, then the tasks in a step and in the test.
SETTINGS: dict[str, tuple[Source, Likelihood, ConvNetwork, int, int]] = {
    "mixture": (curves.two_gaussians, Bernoulli(), replace(models.SMALL_1D, spacing=0.5), 16, 512),
    "GP-cutoff": (fields.gp_cutoff, Bernoulli(), models.SMALL_2D, 8, 96),
    "Gamma process": (fields.gamma_process, Gamma(), models.SMALL_2D, 8, 96),
}


def run(bench: Bench) -> list[Panel]:
    panels = []
    for title, (source, likelihood, network, tasks_per_step, test_count) in SETTINGS.items():
        tests, scores = bench.test_tasks(source, test_count), {}
        for name in ORDER:
            build = partial(models.CONVOLUTIONAL[name], network, likelihood)
            lesson = bench.lesson(build, source, tasks_per_step)
            model = bench.train(f"{title}: {name}", lesson, bench.steps(STEPS, GENTLE_RATE))
            scores[name] = score(model, tests)
        panels.append(Panel(title, scores, list(pairwise(ORDER))))
    return panels
