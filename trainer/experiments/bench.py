"""Trains and tests the papers' models, in the loop that trains the served one."""

from __future__ import annotations

import hashlib
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from trainer import report
from trainer.checkpoint import Checkpoint
from trainer.experiments import objectives
from trainer.experiments.objectives import Objective
from trainer.experiments.parts.process import Model
from trainer.experiments.tasks.task import CPU, Source, Task
from trainer.fitting import Loop, Schedule
from trainer.team import Team

LEARNING_RATE = 1e-2
GENTLE_RATE = 3e-3
"""In 2-D, the latent models diverge at the other rate."""
TEST_ESTIMATE = objectives.ImportanceSampled(samples=64)
TEST_BATCH = 8
Made = TypeVar("Made")


def seeded(make: Callable[[], Made], *key: object) -> Made:
    """Call with torch's generator set from `key`, so that each purpose has its own stream."""
    digest = hashlib.sha256(repr(key).encode()).digest()
    torch.default_generator.manual_seed(int.from_bytes(digest[:4]))
    return make()


@torch.no_grad()
def score(model: Model, tasks: Task, estimate: Objective = TEST_ESTIMATE) -> Tensor:
    """Return each task's log-likelihood for a target."""
    size = TEST_BATCH if estimate is TEST_ESTIMATE else 8 * TEST_BATCH
    scores = (objectives.per_target(estimate, model, batch) for batch in tasks.batches(size))
    return seeded(lambda: torch.cat(list(scores)), "scoring")


class Lesson(nn.Module):
    """A course for the loop. It is a module so that checkpoints hold its best scores too."""

    def __init__(
        self,
        learner: nn.Module,
        tasks_per_step: int,
        loss_at: Callable[[int], Tensor],
        validation: Callable[[], Tensor],
        inputs: str = "",
    ) -> None:
        """`inputs` is the digest of any files that it trains on."""
        super().__init__()
        self.learner, self.tasks_per_step = learner, tasks_per_step
        self.loss_at, self.validation, self.inputs = loss_at, validation, inputs
        self.best = nn.Buffer(torch.full_like(validation(), -torch.inf))

    @property
    def model(self) -> nn.Module:
        return self

    def losses(self, first_step: int) -> Iterator[Tensor]:
        return map(self.loss_at, count(first_step))

    def validate(self) -> list[dict[str, Any]]:
        scores = self.validation()
        if scores.mean() > self.best.mean():
            self.best.copy_(scores)
        return [{"score": round(float(scores.mean()), 4)}]

    def describe(self, row: dict[str, Any]) -> str:
        return f"validation score {row['score']:.4f}"


@dataclass(frozen=True)
class Bench:
    """An experiment's options, and the runs that it has started."""

    folder: Path
    scale: float = 1.0
    """Multiplies every training budget."""
    seed: int = 0
    field_file: Path | None = None
    packs: Path = Path("packs")
    data_dir: Path | None = None
    runs: dict[str, Loop] = field(default_factory=dict)

    def steps(
        self, count: int, learning_rate: float = LEARNING_RATE, validations: int = 5
    ) -> Schedule:
        steps = max(round(count * self.scale), 2)
        return Schedule(learning_rate, steps, validations=validations, clock=time.process_time)

    def cpu_seconds(self, seconds: float, learning_rate: float = LEARNING_RATE) -> Schedule:
        minutes = seconds * self.scale / 60
        # A long warm-up would take most of the few steps that a slow model gets.
        return Schedule(
            learning_rate, minutes=minutes, validations=3, warm_up_steps=10, clock=time.process_time
        )

    def test_count(self, count: int) -> int:
        """A shortened experiment is tested on fewer tasks, or testing would be most of it."""
        return max(round(count * min(4 * self.scale, 1)), 4)

    def test_tasks(self, source: Source, count: int) -> Task:
        return seeded(lambda: source(self.test_count(count)), "test")

    def lesson(
        self, build: Callable[[], Model], source: Source, tasks_per_step: int = 16
    ) -> Lesson:
        """Maximise the ELBO on fresh tasks. With one seed, all models meet the same tasks."""
        model = seeded(build, "weights", self.seed)
        held_out = seeded(lambda: source(self.test_count(64)), "validation")

        def loss_at(step: int) -> Tensor:
            task = seeded(lambda: source(tasks_per_step), "training", self.seed, step)
            return -objectives.per_target(objectives.elbo, model, task).mean()

        return Lesson(
            model, tasks_per_step, loss_at, lambda: score(model, held_out, objectives.elbo)
        )

    def loop(self, name: str, lesson: Lesson, schedule: Schedule) -> Loop:
        """Return the named run, as far as an earlier call with these options has taken it."""
        folder = self.folder / f"scale-{self.scale:g}-seed-{self.seed}" / re.sub(r"\W+", "-", name)
        settings = {
            "budget": [schedule.steps, schedule.minutes, schedule.peak_learning_rate],
            "shapes": {key: list(value.shape) for key, value in lesson.state_dict().items()},
        }
        checkpoint = Checkpoint(folder, settings, lesson.inputs)
        self.runs[name] = Loop(lesson, schedule, checkpoint, Team(CPU))
        report.say(f"{name}, from step {self.runs[name].progress.step}")
        return self.runs[name]

    def train(self, name: str, lesson: Lesson, schedule: Schedule) -> Any:
        """Return the trained model."""
        self.loop(name, lesson, schedule).run()
        return lesson.learner
