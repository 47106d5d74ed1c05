"""Ours: what each change to the thesis's rain model gains, for the same CPU time."""

from itertools import pairwise

import scoringrules
import torch
from torch import Tensor

from trainer.experiments.bench import GENTLE_RATE, TEST_BATCH, Bench, Lesson, seeded
from trainer.experiments.ladder import RUNGS, Composed, Served
from trainer.experiments.results import Panel
from trainer.experiments.tasks.gauges import AREA_GAUGES, GaugeDays, as_task
from trainer.tasks.task import Tasks

CLAIM = (
    "Ours: the thesis's rain model, then each of the design's changes, at equal compute, "
    "scored at real held-out gauges and on areas."
)
CPU_SECONDS, TASKS_PER_STEP, DAYS_PER_PACK = 100, 8, 64
MEMBERS = 39
"""They leave 40 ranks, of which the inner 36 make a 90% interval."""
CRPS, INSIDE = "CRPS in mm", "share inside the 90% interval"
PANELS = [("gauges", CRPS), ("areas", CRPS), ("gauges", INSIDE), ("areas", INSIDE)]


def run(bench: Bench) -> list[Panel]:
    days = GaugeDays(bench.packs)
    tests = seeded(lambda: days.held_out(bench.test_count(DAYS_PER_PACK)), "test")
    scores = {name: _score(_train(bench, name, days), tests) for name in RUNGS}
    first, *_, last = RUNGS
    pairs = [(after, before) for before, after in pairwise(RUNGS)] + [(last, first)]
    return [
        Panel(title, {name: each[index] for name, each in scores.items()}, pairs, measure, "days")
        for index, (title, measure) in enumerate(PANELS)
    ]


def _train(bench: Bench, name: str, days: GaugeDays) -> Composed | Served:
    rung = seeded(RUNGS[name], "weights", bench.seed)
    watched = seeded(lambda: days.training(TEST_BATCH), "validation")

    def loss_at(step: int) -> Tensor:
        return rung.loss(
            seeded(lambda: days.training(TASKS_PER_STEP), "training", bench.seed, step)
        )

    def validation() -> Tensor:
        return -_score(rung, watched)[0].nan_to_num()

    lesson = Lesson(rung, TASKS_PER_STEP, loss_at, validation, days.digest)
    return bench.train(
        f"minus CRPS on training days: {name}",
        lesson,
        bench.cpu_seconds(CPU_SECONDS, GENTLE_RATE),
    )


@torch.no_grad()
def _score(rung: Composed | Served, tasks: Tasks) -> Tensor:
    """Return a row for each panel, with a column for each day."""
    batches = (tasks[start : start + TEST_BATCH] for start in range(0, len(tasks), TEST_BATCH))
    return seeded(lambda: torch.cat([_score_batch(rung, each) for each in batches], 1), "scoring")


def _score_batch(rung: Composed | Served, tasks: Tasks) -> Tensor:
    """An area is a held-out gauge and its nearest held-out others, and its amount is their mean."""
    targets = as_task(tasks).targets
    at_gauges = torch.cat([targets.y.nan_to_num()[None], rung.members_mm(tasks, MEMBERS)])
    on_areas = torch.einsum("mtp,tgp->mtg", at_gauges, targets.groups(AREA_GAUGES) / AREA_GAUGES)
    amounts_mm = torch.stack([at_gauges, on_areas], dim=-1).movedim((-1, 0), (0, -1))
    truth_mm, members_mm = amounts_mm[..., :1], amounts_mm[..., 1:]

    crps_mm = scoringrules.crps_ensemble(
        truth_mm[..., 0].numpy(), members_mm.numpy(), estimator="pwm"
    )
    # A dry reading ties with the dry members, and takes a random place among them.
    ties = (members_mm == truth_mm).sum(-1)
    rank = (members_mm < truth_mm).sum(-1) + (torch.rand(ties.shape) * (ties + 1)).floor()
    each = torch.cat([torch.from_numpy(crps_mm).float(), (rank >= 2) & (rank <= MEMBERS - 2)])
    return (each * targets.present).sum(-1) / targets.present.sum(-1)
