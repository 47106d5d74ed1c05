"""The function autoencoder's table 1: three models, with three limits on the context."""

from collections.abc import Callable
from functools import lru_cache, partial

from torch import Tensor

from trainer.experiments import models, objectives
from trainer.experiments.bench import Bench, Lesson, score, seeded
from trainer.experiments.parts.mlp import MlpNetwork
from trainer.experiments.parts.process import NeuralProcess
from trainer.experiments.results import Panel
from trainer.experiments.tasks.gaussian_process import VaryingKernels
from trainer.experiments.tasks.task import Source, Task

CLAIM = (
    "Function autoencoder, table 1: best holdout log-likelihood during training (a lower bound "
    "for the latent models), with at most 10, 50 and 100 context points."
)
STEPS, TASKS_PER_STEP, HOLDOUT_TASKS = 2000, 16, 192
PAPER_STEPS, PAPER_LEARNING_RATE = 100_000, 1e-4
LATENT, BOTH, DETERMINISTIC = "latent", "latent-deterministic", "deterministic"
MODELS = {
    LATENT: models.latent_autoencoder,
    BOTH: models.latent_deterministic_autoencoder,
    DETERMINISTIC: models.deterministic_autoencoder,
}
PAPER_STEPS_PER_DRAW = {LATENT: 5000, BOTH: 500, DETERMINISTIC: 100}
TABLE_1 = {
    10: {LATENT: -0.6656, BOTH: -0.4708, DETERMINISTIC: -0.4963},
    50: {LATENT: -0.7303, BOTH: -0.5109, DETERMINISTIC: -0.4871},
    100: {LATENT: -0.6251, BOTH: -0.3368, DETERMINISTIC: 0.1013},
}
PAIRS = [(BOTH, LATENT), (DETERMINISTIC, BOTH)]


def run(bench: Bench) -> list[Panel]:
    # A shorter run draws as many batches of functions as the paper does, and holds each less long.
    share = STEPS * bench.scale / PAPER_STEPS
    scaled = {name: max(round(steps * share), 1) for name, steps in PAPER_STEPS_PER_DRAW.items()}
    panels = [_compare(bench, f"at most {most}", most, scaled, TABLE_1[most]) for most in TABLE_1]
    fresh = dict.fromkeys(MODELS, 1)
    return [*panels, _compare(bench, "at most 50, new functions at every step", 50, fresh, {})]


def _compare(
    bench: Bench, title: str, most: int, steps_per_draw: dict[str, int], paper: dict[str, float]
) -> Panel:
    source, best = VaryingKernels(most), {}
    holdout = bench.test_tasks(source, HOLDOUT_TASKS)
    # The paper's rate at the paper's length, and a higher one for a shorter run.
    learning_rate = PAPER_LEARNING_RATE * min(PAPER_STEPS / (STEPS * bench.scale), 100) ** 0.5
    for name, build in MODELS.items():
        model = seeded(partial(build, MlpNetwork()), "weights", bench.seed)
        loss_at = resampling(model, source, steps_per_draw[name], bench.seed)
        validation = partial(score, model, holdout, objectives.elbo)
        lesson = Lesson(model, TASKS_PER_STEP, loss_at, validation)
        bench.train(f"{title}: {name}", lesson, bench.steps(STEPS, learning_rate, validations=25))
        best[name] = lesson.best.clone()
    return Panel(title, best, PAIRS, "best holdout bound per target", paper=paper)


def resampling(
    model: NeuralProcess, source: Source, steps_per_draw: int, seed: int
) -> Callable[[int], Tensor]:
    """Return each step's loss, on a batch of functions that is held for `steps_per_draw` steps."""

    @lru_cache(maxsize=1)
    def functions(draw: int) -> Task:
        return seeded(lambda: source(TASKS_PER_STEP), "training", seed, draw)

    def loss_at(step: int) -> Tensor:
        bound = partial(
            objectives.per_target, objectives.elbo, model, functions(step // steps_per_draw)
        )
        return -seeded(bound, "latent", seed, step).mean()

    return loss_at
