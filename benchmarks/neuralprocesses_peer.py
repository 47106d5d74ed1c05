"""Train the thesis's CorrConvNP here and in `neuralprocesses`, on the same EQ tasks.

docs/papers.md has the command, whose settings for malloc spare the peer most of its system time.
First both are timed on steps of 16 tasks. Then they race: the peer trains, and ours gets half of
its CPU time to reach its best ELBO on held-out tasks.
"""

import argparse
import os
import tempfile
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import neuralprocesses.torch as nps
import numpy as np
import torch
from torch import Tensor

from trainer.experiments import models, objectives
from trainer.experiments.bench import GENTLE_RATE, LEARNING_RATE, Bench, Lesson, score, seeded
from trainer.experiments.parts.convolutional import ConvNetwork
from trainer.experiments.results import estimate
from trainer.experiments.tasks import curves, fields
from trainer.experiments.tasks.gaussian_process import EqProcess, EqTasks
from trainer.experiments.tasks.task import Task
from trainer.fitting import Loop

TIMED_TASKS, TIMED_SECONDS, WARM_UP_STEPS = 16, 30, 3
HELD_OUT_TASKS = 128
PEER_LEARNING_RATE = 1e-3
PEER_CHECKS, OUR_CHECKS = 8, 50


@dataclass(frozen=True)
class Race:
    network: ConvNetwork
    source: EqTasks
    learning_rate: float
    tasks_per_step: int
    """In the race. It is also the most that the peer takes at once: 16 in 2-D would need 16 GB."""
    peer_seconds: float


# Every task of a race has as many context points, so that the peer needs no masks.
RACES = {
    "2-D": Race(
        models.THESIS_2D,
        EqTasks(EqProcess(10, 0.05), replace(fields.SQUARE, least_context=75, most_context=75)),
        GENTLE_RATE,
        tasks_per_step=4,
        peer_seconds=2100,
    ),
    "1-D": Race(
        models.THESIS_1D,
        replace(curves.eq, layout=replace(curves.SPARSE, least_context=15, most_context=15)),
        LEARNING_RATE,
        tasks_per_step=16,
        peer_seconds=120,
    ),
}


class Peer:
    def __init__(self, race: Race, tasks_per_step: int) -> None:
        build = partial(
            nps.construct_convgnp,
            dim_x=race.network.dimensions,
            points_per_unit=1 / race.network.spacing,
            unet_channels=race.network.channels,
            dim_lv=race.network.latent_channels,
            lv_likelihood="lowrank",
            num_basis_functions=race.network.rank,
            likelihood="het",
        )
        self.model = seeded(build, "weights", 0)
        self.adam = torch.optim.Adam(self.model.parameters(), PEER_LEARNING_RATE)
        self.draw, self.at_once = partial(race.source, tasks_per_step), race.tasks_per_step
        self.steps = 0

    def step(self) -> None:
        tasks = seeded(self.draw, "training", 0, self.steps)
        self.adam.zero_grad()
        for batch in tasks.batches(self.at_once):
            (-self._elbo(batch).sum() / len(tasks)).backward()
        self.adam.step()
        self.steps += 1

    @torch.no_grad()
    def score(self, tasks: Task) -> Tensor:
        scores = map(self._elbo, tasks.batches(self.at_once))
        return seeded(lambda: torch.cat(list(scores)), "scoring")

    def _elbo(self, task: Task) -> Tensor:
        context, targets = ((each.x.mT, each.y[:, None]) for each in (task.context, task.targets))
        return nps.elbo(self.model, *context, *targets, normalise=True)


def ours(race: Race, tasks_per_step: int, seconds: float, folder: Path) -> tuple[Lesson, Loop]:
    bench = Bench(folder)
    lesson = bench.lesson(partial(models.corr_np, race.network), race.source, tasks_per_step)
    schedule = replace(bench.cpu_seconds(seconds, race.learning_rate), validations=0)
    return lesson, bench.loop(f"nordrain, {tasks_per_step} tasks a step", lesson, schedule)


def cpu_seconds() -> np.ndarray:
    """Return user time and system time."""
    return np.array(os.times()[:2])


def time_steps(race: Race, folder: Path) -> None:
    """The first steps of each are left out, since the heap is still growing."""
    peer = Peer(race, TIMED_TASKS)
    for _ in range(WARM_UP_STEPS):
        peer.step()
    started = cpu_seconds()
    while (cpu_seconds() - started).sum() < TIMED_SECONDS:
        peer.step()
    peer_step = (cpu_seconds() - started) / (peer.steps - WARM_UP_STEPS)

    _, loop = ours(race, TIMED_TASKS, TIMED_SECONDS, folder)
    loop.run(until=0.2)
    first, started = loop.progress.step, cpu_seconds()
    loop.run()
    our_step = (cpu_seconds() - started) / (loop.progress.step - first)

    for who, step in {"neuralprocesses": peer_step, "nordrain": our_step}.items():
        print(f"{who}: {step.sum():.3f} s a step, {step[1]:.3f} s of it in the system")
    print(f"{peer_step.sum() / our_step.sum():.1f} times the steps a second", flush=True)


def show(label: str, scores: Tensor) -> None:
    mean = estimate(scores)
    print(f"{label}: {mean.value:.3f} ({mean.low:.3f} to {mean.high:.3f})", flush=True)


def run_race(race: Race, peer_seconds: float, folder: Path) -> None:
    """The peer's time leaves its checks out, and ours includes them."""
    held_out, process = seeded(partial(race.source, HELD_OUT_TASKS), "test"), race.source.process
    blind = torch.distributions.Normal(0, (1 + process.noise_variance) ** 0.5)
    show("ignoring the context", blind.log_prob(held_out.targets.y).mean(1))
    show("the exact posterior", held_out.per_target(process.log_likelihood(held_out)))

    peer, spent, checks = Peer(race, race.tasks_per_step), 0.0, []
    for check in range(1, PEER_CHECKS + 1):
        started = time.process_time() - spent
        while (spent := time.process_time() - started) < peer_seconds * check / PEER_CHECKS:
            peer.step()
        checks.append((peer.score(held_out), spent))
        show(f"neuralprocesses, {peer.steps} steps, {spent:.0f} s", checks[-1][0])
    goal, goal_seconds = max(checks, key=lambda check: check[0].mean())

    lesson, loop = ours(race, race.tasks_per_step, goal_seconds / 2, folder)
    started = time.process_time()
    for check in range(1, OUR_CHECKS + 1):
        loop.run(until=check / OUR_CHECKS)
        scores = score(lesson.learner, held_out, objectives.elbo)
        spent = time.process_time() - started
        show(f"nordrain, {loop.progress.step} steps, {spent:.0f} s", scores)
        if scores.mean() >= goal.mean():
            break
    show(f"ours less the peer's best, in {spent / goal_seconds:.1%} of its time", scores - goal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("race", choices=RACES)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the race's time")
    options = parser.parse_args()
    race = RACES[options.race]
    with tempfile.TemporaryDirectory() as timing, tempfile.TemporaryDirectory() as racing:
        time_steps(race, Path(timing))
        run_race(race, options.scale * race.peer_seconds, Path(racing))


if __name__ == "__main__":
    main()
