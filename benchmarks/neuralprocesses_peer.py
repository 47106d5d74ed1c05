"""Train the thesis's CorrConvNP here and in `neuralprocesses`, on the same EQ tasks.

    OMP_NUM_THREADS=1 .venv/bin/python benchmarks/neuralprocesses_peer.py [--scale X]

The peer trains first. Ours then gets half of its CPU time, and stops once its ELBO on held-out
tasks has reached the peer's. The peer's 2-D step needs about 10 GB of memory.
"""

import argparse
import os
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import neuralprocesses.torch as nps
import numpy as np
import torch

from trainer.experiments import models, objectives
from trainer.experiments.bench import Bench, score, seeded
from trainer.experiments.parts.convolutional import ConvNetwork
from trainer.experiments.tasks import curves, fields
from trainer.experiments.tasks.gaussian_process import EqProcess, EqTasks
from trainer.experiments.tasks.task import Task

TASKS_PER_STEP = 16
PEER_LEARNING_RATE = 1e-3
CHECKS = 10


@dataclass(frozen=True)
class Race:
    network: ConvNetwork
    source: EqTasks
    peer_seconds: float
    held_out_tasks: int


# Every task of a race has as many context points, so that the peer needs no masks.
RACES = {
    "2-D": Race(
        models.THESIS_2D,
        EqTasks(EqProcess(10, 0.05), replace(fields.SQUARE, least_context=75, most_context=75)),
        peer_seconds=80,
        held_out_tasks=8,
    ),
    "1-D": Race(
        models.THESIS_1D,
        replace(curves.eq, layout=replace(curves.SPARSE, least_context=15, most_context=15)),
        peer_seconds=80,
        held_out_tasks=128,
    ),
}


def cpu_seconds() -> np.ndarray:
    """User and system time. The peer's large arrays cost it much of the second."""
    return np.array(os.times()[:2])


def peer_elbo(model: torch.nn.Module, task: Task) -> torch.Tensor:
    context, targets = ((each.x.mT, each.y[:, None]) for each in (task.context, task.targets))
    return nps.elbo(model, *context, *targets, normalise=True)


def train_peer(race: Race, seconds: float, held_out: Task) -> tuple[int, np.ndarray, float]:
    """Return the steps, their CPU time, and the held-out ELBO."""
    network = race.network
    torch.manual_seed(0)
    model = nps.construct_convgnp(
        dim_x=network.dimensions,
        points_per_unit=1 / network.spacing,
        unet_channels=network.channels,
        dim_lv=network.latent_channels,
        lv_likelihood="lowrank",
        num_basis_functions=network.rank,
        likelihood="het",
    )
    adam = torch.optim.Adam(model.parameters(), PEER_LEARNING_RATE)
    steps, started = 0, cpu_seconds()
    while not steps or (cpu_seconds() - started).sum() < seconds:
        task = seeded(partial(race.source, TASKS_PER_STEP), "training", 0, steps)
        adam.zero_grad()
        (-peer_elbo(model, task).mean()).backward()
        adam.step()
        steps += 1
    spent = cpu_seconds() - started
    with torch.no_grad():
        scores = torch.cat([peer_elbo(model, batch) for batch in held_out.batches(8)])
    return steps, spent, float(scores.mean())


def train_ours(
    race: Race, seconds: float, held_out: Task, goal: float
) -> tuple[int, np.ndarray, float]:
    """The same, where the time includes every check against the goal."""
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), scale=1e-9)  # its own validation tasks are not needed
        lesson = bench.lesson(partial(models.corr_np, race.network), race.source)
        schedule = replace(bench.cpu_seconds(1), minutes=seconds / 60, validations=1)
        loop, started = bench.loop("ours", lesson, schedule), cpu_seconds()
        for check in range(1, CHECKS + 1):
            loop.run(until=check / CHECKS)
            reached = float(score(lesson.learner, held_out, objectives.elbo).mean())
            if reached >= goal:
                break
        return loop.progress.step, cpu_seconds() - started, reached


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the peer's time")
    scale = parser.parse_args().scale
    for name, race in RACES.items():
        held_out = seeded(partial(race.source, race.held_out_tasks), "test")
        peer = train_peer(race, scale * race.peer_seconds, held_out)
        ours = train_ours(race, peer[1].sum() / 2, held_out, goal=peer[2])
        for who, (steps, spent, elbo) in {"neuralprocesses": peer, "nordrain": ours}.items():
            print(
                f"{name} {who:<16} {steps:>4} steps in {spent.sum():5.1f} s "
                f"({spent[1]:.1f} s of it in the system), held-out ELBO {elbo:.3f}"
            )
        step_peer, step_ours = (spent / steps for steps, spent, _ in (peer, ours))
        print(
            f"{name}: {step_peer.sum() / step_ours.sum():.1f} times the steps a second "
            f"({step_peer[0] / step_ours[0]:.1f} in user time alone); "
            f"{'reached' if ours[2] >= peer[2] else 'missed'} the peer's ELBO in "
            f"{ours[1].sum() / peer[1].sum():.0%} of its time",
            flush=True,
        )


if __name__ == "__main__":
    main()
