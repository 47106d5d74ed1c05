"""The loop that trains every model: its budget, learning rate, validations and checkpoints."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from torch import Tensor, nn

from trainer import report
from trainer.checkpoint import Checkpoint
from trainer.optimiser import Optimiser
from trainer.team import Team

DECAY_SHARE = 0.8
"""The last part of the budget, over which the learning rate falls to 0."""


class Course(Protocol):
    """A model and what it is to learn."""

    @property
    def model(self) -> nn.Module: ...

    @property
    def tasks_per_step(self) -> int: ...

    def losses(self, first_step: int) -> Iterator[Tensor]:
        """Yield each step's loss. Seed each step, so that a resumed run repeats it."""

    def validate(self) -> list[dict[str, Any]]:
        """Return rows for the curves."""

    def describe(self, row: dict[str, Any]) -> str: ...


@dataclass(frozen=True)
class Schedule:
    """With both budgets, the one that runs out first ends the run."""

    peak_learning_rate: float
    steps: int | None = None
    minutes: float | None = None
    weight_decay: float = 0.0
    validations: int = 10
    checkpoint_seconds: float = 60.0
    warm_up_steps: int = 150
    """Or a tenth of `steps`, if that is less."""
    clock: Callable[[], float] = time.monotonic

    def done(self, step: int, seconds: float) -> float:
        """Return the share of the budget that is spent."""
        by_steps = step / (self.steps or math.inf)
        by_time = seconds / 60 / (self.minutes or math.inf)
        return min(max(by_steps, by_time), 1)

    def learning_rate(self, step: int, done: float) -> float:
        warm_up_steps = min(self.warm_up_steps, (self.steps or math.inf) / 10)
        warmth = min((step + 1) / warm_up_steps, 1)
        return self.peak_learning_rate * warmth * min((1 - done) / DECAY_SHARE, 1)


class Loop:
    """Starts from the checkpoint, if one has been saved."""

    def __init__(
        self, course: Course, schedule: Schedule, checkpoint: Checkpoint, team: Team
    ) -> None:
        self.course, self.schedule, self.checkpoint, self.team = course, schedule, checkpoint, team
        self.optimiser = Optimiser(course.model, schedule.weight_decay, team)
        self.progress = checkpoint.restore(course.model, self.optimiser)

    @property
    def done(self) -> float:
        return self.schedule.done(self.progress.step, self.progress.seconds)

    @property
    def tasks_per_second(self) -> float:
        tasks = self.progress.step * self.course.tasks_per_step * self.team.size
        return tasks / max(self.progress.seconds, 1e-9)

    def run(self, until: float = 1) -> None:
        """Train until this share of the budget is spent."""
        progress, schedule = self.progress, self.schedule
        losses = self.course.losses(progress.step)
        started = schedule.clock() - progress.seconds
        saved_at = progress.seconds
        while self.done < until:
            validations = int(self.done * schedule.validations)
            learning_rate = schedule.learning_rate(progress.step, self.done)
            if not self.optimiser.step(next(losses), learning_rate):
                report.say(f"Step {progress.step} skipped: its gradient is not finite")
            progress.step += 1
            progress.seconds = self.team.agree_on(schedule.clock() - started)
            if not self.team.leads:
                continue
            report.show_progress(self.done, progress.step, self.tasks_per_second, progress.seconds)
            if int(self.done * schedule.validations) > validations:
                self._validate()
            if self.done >= until or progress.seconds - saved_at >= schedule.checkpoint_seconds:
                self.checkpoint.save(self.course.model, self.optimiser, progress)
                saved_at = progress.seconds

    def _validate(self) -> None:
        step, seconds = self.progress.step, round(self.progress.seconds, 1)
        for row in self.course.validate():
            self.progress.curves.append({"step": step, "seconds": seconds} | row)
            report.say(f"{self.done:4.0%}  step {step:>6}  {self.course.describe(row)}")
        report.write_curves(self.checkpoint.folder / "curves.csv", self.progress.curves)
