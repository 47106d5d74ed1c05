"""Thesis 3.3: four convolutional models on three kinds of curve."""

from functools import partial

from trainer.experiments import models
from trainer.experiments.bench import Bench, score
from trainer.experiments.results import Panel
from trainer.experiments.tasks import curves
from trainer.experiments.tasks.task import Source, Task

CLAIM = (
    "Thesis 3.3: CorrConvNP is best of four on three tasks, in interpolation and extrapolation; "
    "significantly so on EQ only."
)
STEPS, TEST_TASKS = 1600, 256
SOURCES: dict[str, Source] = {
    "EQ": curves.eq,
    "sawtooth": curves.sawtooth,
    "bimodal": curves.bimodal_sinusoid,
}
EDGE = 1.0
"""To extrapolate, the context stops here and the targets begin, still inside the trained range."""


def run(bench: Bench) -> list[Panel]:
    panels = []
    for title, source in SOURCES.items():
        trained = {}
        for name, build in models.CONVOLUTIONAL.items():
            lesson = bench.lesson(partial(build, models.SMALL_1D, models.GAUSSIAN), source)
            trained[name] = bench.train(f"{title}: {name}", lesson, bench.steps(STEPS))
        tasks = bench.test_tasks(source, TEST_TASKS)
        for domain, tests in {"interpolation": tasks, "extrapolation": _beyond(tasks)}.items():
            scores = {name: score(model, tests) for name, model in trained.items()}
            if source is curves.eq:
                scores["exact posterior"] = tests.per_target(
                    curves.eq.process.log_likelihood(tests)
                )
            pairs = [("CorrConvNP", other) for other in list(trained)[1:]]
            panels.append(Panel(f"{title}, {domain}", scores, pairs))
    return panels[::2] + panels[1::2]


def _beyond(task: Task) -> Task:
    context, targets = task.context, task.targets
    return Task(context.where(context.x[..., 0] < EDGE), targets.where(targets.x[..., 0] >= EDGE))
