"""Thesis 3.4: take the correlation out of a CorrConvNP's latent half-way through training."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from trainer.experiments import models
from trainer.experiments.bench import Bench, score
from trainer.experiments.results import Panel
from trainer.experiments.tasks import curves

CLAIM = "Thesis 3.4: forcing the latent diagonal half-way does lasting harm, over several seeds."
SEEDS, STEPS, TEST_TASKS = 5, 1000, 128
CONTROL, FORCED = "low rank throughout", "diagonal from half-way"


def run(bench: Bench) -> list[Panel]:
    tests = bench.test_tasks(curves.eq, TEST_TASKS)
    scores = defaultdict(list)
    for seed in range(bench.seed, bench.seed + SEEDS):
        for name, model in _train_both(replace(bench, seed=seed)).items():
            scores[name].append(score(model, tests).mean())
    by_seed = {name: torch.stack(each) for name, each in scores.items()}
    return [Panel("EQ, at the end", by_seed, [(CONTROL, FORCED)], units="seeds")]


def _train_both(bench: Bench) -> dict[str, Any]:
    """The two runs share their first half, and then meet the same tasks."""
    build, schedule = partial(models.corr_np, models.SMALL_1D), bench.steps(STEPS, validations=10)
    lessons = {name: bench.lesson(build, curves.eq) for name in (CONTROL, FORCED)}
    control, forced = (
        bench.loop(f"seed {bench.seed}: {name}", lesson, schedule)
        for name, lesson in lessons.items()
    )
    forced.run(until=0.5)
    if control.progress.step == 0:
        control.checkpoint.save(lessons[FORCED], forced.optimiser, forced.progress)
        control.progress = control.checkpoint.restore(lessons[CONTROL], control.optimiser)
    control.run()
    learners: dict[str, Any] = {name: lesson.learner for name, lesson in lessons.items()}
    learners[FORCED].latent.forced_diagonal = True
    forced.run()
    return learners
