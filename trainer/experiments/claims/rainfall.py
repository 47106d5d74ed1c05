"""Thesis 5: train on simulated rain, and test on real rain."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from nordrain.errors import InvalidInput
from trainer.experiments import models
from trainer.experiments.bench import GENTLE_RATE, Bench, score
from trainer.experiments.parts.likelihoods import BernoulliGamma
from trainer.experiments.parts.process import Model
from trainer.experiments.results import Panel
from trainer.experiments.tasks import fields, tiles

CLAIM = (
    "Thesis 5: trained on simulation, it scores a log-likelihood of -1.52 on 60 x 60 km of Sweden "
    "in 2018 at 2 km (indicative only: the tile and context size are not given)."
)
STEPS, TASKS_PER_STEP, SIMULATED_TASKS, MOST_TILES = 800, 8, 64, 365
SEPARATE, JOINT = "two models", "one joint model"
MODELS: dict[str, Callable[[], Model]] = {
    SEPARATE: partial(models.thesis_rain, models.SMALL_2D),
    JOINT: partial(models.corr_np, models.SMALL_2D, BernoulliGamma()),
}


def run(bench: Bench) -> list[Panel]:
    title, units, real = _real_tiles(bench)
    trained = {}
    for name, build in MODELS.items():
        lesson = bench.lesson(build, fields.relu_rain, TASKS_PER_STEP)
        trained[name] = bench.train(
            f"simulated rain: {name}", lesson, bench.steps(STEPS, GENTLE_RATE)
        )

    simulated = bench.test_tasks(fields.relu_rain, SIMULATED_TASKS)
    tests = bench.test_tasks(
        lambda count: tiles.as_tasks(real[torch.randperm(len(real))[:count]]), MOST_TILES
    )
    on_simulated, on_real = (
        {name: score(model, tasks) for name, model in trained.items()}
        for tasks in (simulated, tests)
    )
    pairs = [(SEPARATE, JOINT)]
    return [
        Panel("simulated rain", on_simulated, pairs),
        Panel(title, on_real, pairs, units=units, paper={SEPARATE: -1.52}),
    ]


def _real_tiles(bench: Bench) -> tuple[str, str, Tensor]:
    if bench.field_file is not None:
        return bench.field_file.name, "tiles", tiles.field_tiles(bench.field_file)
    real = tiles.archive_tiles(bench.data_dir) if bench.data_dir else None
    if real is None:
        raise InvalidInput(
            "The NGCD archive lacks days of 2018. Run `nordrain ingest ngcd --start "
            f"{tiles.DATES[0]} --end {tiles.DATES[-1]}`, or give a NetCDF file with --field."
        )
    return "NGCD, 2018", "days", real
