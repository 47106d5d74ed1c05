"""A training run of the served model: what it gives the loop, and the weights that it leaves."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from nordrain.neural_process.lattice import Lattice
from nordrain.neural_process.weights import save_weights
from trainer import objective, report
from trainer.checkpoint import Checkpoint, digest
from trainer.config import TrainConfig
from trainer.data import Data
from trainer.fitting import Loop, Schedule
from trainer.start import starting_point
from trainer.tasks.task import Tasks
from trainer.team import Team, joined

# These may change between the parts of one run.
_FREE_SETTINGS = {
    "out",
    "steps",
    "minutes",
    "device",
    "compile",
    "checkpoint_seconds",
    "packs_folder",
}


def train(config: TrainConfig) -> Path:
    """Train, or go on from the checkpoint in the config's folder, and return the weights."""
    with joined(config.device) as team:
        return Run(config, team).finish()


class Run:
    def __init__(self, config: TrainConfig, team: Team) -> None:
        self.config, self.team, self.device = config, team, team.device
        self.on_gpu = self.device.type == "cuda"
        self.data = Data(config, team)
        self.model, self.provenance = starting_point(config, self.data)
        self.model.to(self.device).train()
        half_km = torch.full((2,), config.crop_km / 2 - 1)
        self.crop: Lattice = self.model.core_around(-half_km, half_km)
        self.tasks_per_step = self.data.tasks_per_step

        schedule = Schedule(
            config.learning_rate if self.on_gpu else config.cpu_learning_rate,
            config.steps,
            config.minutes,
            config.weight_decay,
            config.validations,
            config.checkpoint_seconds,
        )
        settings = {k: v for k, v in asdict(config).items() if k not in _FREE_SETTINGS}
        inputs = digest(filter(None, [config.start_path, *self.data.paths]))
        self.loop = Loop(self, schedule, Checkpoint(config.folder, settings, inputs), team)
        self.validation_sets = self.data.validation_sets()
        if self.on_gpu:
            torch.backends.cudnn.benchmark = True
            if config.compile:
                self.model.unet.compile(dynamic=False)

    def finish(self) -> Path:
        if self.team.leads:
            normals = "with" if self.model.normals else "without"
            report.say(
                f"Training {self.config.name}, {normals} normals, on {self._hardware()} "
                f"from step {self.loop.progress.step}"
            )
        self.loop.run()
        path = self.config.folder / "model.safetensors"
        if self.team.leads:
            self._save_weights(path)
        return path

    def losses(self, first_step: int) -> Iterator[torch.Tensor]:
        for tasks in self.data.batches(first_step):
            yield objective.loss(self._score(tasks), tasks, self.config.dependence_weight)

    def validate(self) -> list[dict[str, Any]]:
        return [{"set": name} | self._means(tasks) for name, tasks in self.validation_sets.items()]

    def describe(self, row: dict[str, Any]) -> str:
        return (
            f"{row['set']:<10}  CRPS {row['crps_mm']:.4f} mm  NLL {row['nll']:.4f}  "
            f"inside 90% {row['inside_90']:.3f}  dependence {row['dependence']:.4f}"
        )

    def _score(self, tasks: Tasks) -> objective.Scores:
        return objective.score(self.model, tasks, self.data.terrain, self.crop)

    def _means(self, tasks: Tasks) -> dict[str, float]:
        sums = torch.zeros(5, device=self.device)
        for start in range(0, len(tasks), self.tasks_per_step):
            # With gradients on, so that a compiled U-Net need not compile a second time.
            scores = self._score(tasks[start : start + self.tasks_per_step])
            inside = (scores.rank > 0.05) & (scores.rank < 0.95)
            terms = (scores.used, scores.crps_mm, scores.surprise, inside, scores.dependence)
            sums += torch.stack([term.detach().sum().float() for term in terms])
        cases, crps_mm, surprise, inside_90, dependence = sums.tolist()
        return {
            "crps_mm": round(crps_mm / max(cases, 1), 5),
            "nll": round(surprise / max(cases, 1), 5),
            "inside_90": round(inside_90 / max(cases, 1), 5),
            "dependence": round(dependence / len(tasks), 5),
        }

    def _save_weights(self, path: Path) -> None:
        # Folders are left out: they would tie the file to the machine that made it.
        config = replace(
            self.config, model=self.model.config, out="", start_from=None, packs_folder=""
        )
        progress, speed = self.loop.progress, self.loop.tasks_per_second
        stage = {
            "config": asdict(config),
            "steps": progress.step,
            "seconds": round(progress.seconds),
            "tasks_per_second": round(speed),
            "hardware": self._hardware(),
        }
        stages = [*self.provenance.stages, stage]
        save_weights(path, self.model, replace(self.provenance, stages=stages))
        report.say(f"{progress.step} steps at {speed:.0f} tasks a second")

    def _hardware(self) -> str:
        cpu = f"CPU with {torch.get_num_threads()} threads"
        return (
            f"{self.team.size} x {torch.cuda.get_device_name(self.device) if self.on_gpu else cpu}"
        )
