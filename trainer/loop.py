"""The training loop."""

from __future__ import annotations

import math
import time
from dataclasses import asdict, replace
from pathlib import Path

import torch

from nordrain.errors import InvalidInput
from nordrain.neural_process.lattice import Lattice
from nordrain.neural_process.weights import save_weights
from trainer import objective, report
from trainer.checkpoint import Checkpoint, Progress, digest
from trainer.config import TrainConfig
from trainer.data import Data
from trainer.optimiser import Optimiser
from trainer.start import starting_point
from trainer.tasks.task import Tasks
from trainer.team import Team, joined

WARM_UP_STEPS = 150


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

        self.optimiser = Optimiser(self.model, config.weight_decay, team)
        try:
            config.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InvalidInput(f"Cannot make {config.folder}: {error.strerror}.") from error
        inputs = digest(filter(None, [config.start_path, *self.data.paths]))
        self.checkpoint = Checkpoint(config, self.model, self.optimiser, inputs)
        self.progress: Progress = self.checkpoint.restore()
        self.validation_sets = self.data.validation_sets()
        if self.on_gpu:
            torch.backends.cudnn.benchmark = True
            if config.compile:
                self.model.unet.compile(dynamic=False)

    @property
    def done(self) -> float:
        """The share of the budget that is spent."""
        by_steps = self.progress.step / (self.config.steps or math.inf)
        by_time = self.progress.seconds / 60 / (self.config.minutes or math.inf)
        return min(max(by_steps, by_time), 1)

    def finish(self) -> Path:
        progress, config = self.progress, self.config
        if self.team.leads:
            normals = "with" if self.model.normals else "without"
            report.say(
                f"Training {config.name}, {normals} normals, on {self._hardware()} "
                f"from step {progress.step}"
            )
        batches = self.data.batches(progress.step)
        started = time.monotonic() - progress.seconds
        saved_at = progress.seconds
        while self.done < 1:
            validations = int(self.done * config.validations)
            self._step(next(batches))
            progress.step += 1
            progress.seconds = self.team.agree_on(time.monotonic() - started)
            if not self.team.leads:
                continue
            report.show_progress(self.done, progress.step, self._speed(), progress.seconds)
            if int(self.done * config.validations) > validations:
                self._validate()
            if self.done == 1 or progress.seconds - saved_at >= config.checkpoint_seconds:
                self.checkpoint.save(progress)
                saved_at = progress.seconds
        path = config.folder / "model.safetensors"
        if self.team.leads:
            self._save_weights(path)
        return path

    def _step(self, tasks: Tasks) -> None:
        peak = self.config.learning_rate if self.on_gpu else self.config.cpu_learning_rate
        warm_up_steps = min(WARM_UP_STEPS, (self.config.steps or math.inf) / 10)
        warmth = min((self.progress.step + 1) / warm_up_steps, 1)
        learning_rate = peak * warmth * min((1 - self.done) / 0.8, 1)
        scores = objective.score(self.model, tasks, self.data.terrain, self.crop)
        if not self.optimiser.step(objective.loss(scores, tasks), learning_rate):
            report.say(f"Step {self.progress.step} skipped: its gradient is not finite")

    def _validate(self) -> None:
        size = self.data.tasks_per_step
        for name, tasks in self.validation_sets.items():
            sums = torch.zeros(5, device=self.device)
            for start in range(0, len(tasks), size):
                # With gradients on, so that a compiled U-Net need not compile a second time.
                part = tasks[start : start + size]
                scores = objective.score(self.model, part, self.data.terrain, self.crop)
                inside = (scores.rank > 0.05) & (scores.rank < 0.95)
                terms = (scores.used, scores.crps_mm, scores.surprise, inside, scores.dependence)
                sums += torch.stack([term.detach().sum().float() for term in terms])
            cases, crps_mm, surprise, inside_90, dependence = sums.tolist()
            row = {
                "step": self.progress.step,
                "seconds": round(self.progress.seconds, 1),
                "set": name,
                "crps_mm": round(crps_mm / max(cases, 1), 5),
                "nll": round(surprise / max(cases, 1), 5),
                "inside_90": round(inside_90 / max(cases, 1), 5),
                "dependence": round(dependence / len(tasks), 5),
            }
            self.progress.curves.append(row)
            report.show_validation(self.done, row)
        report.write_curves(self.config.folder / "curves.csv", self.progress.curves)

    def _save_weights(self, path: Path) -> None:
        # Folders are left out: they would tie the file to the machine that made it.
        config = replace(
            self.config, model=self.model.config, out="", start_from=None, packs_folder=""
        )
        stage = {
            "config": asdict(config),
            "steps": self.progress.step,
            "seconds": round(self.progress.seconds),
            "tasks_per_second": round(self._speed()),
            "hardware": self._hardware(),
        }
        stages = [*self.provenance.stages, stage]
        save_weights(path, self.model, replace(self.provenance, stages=stages))
        report.say(f"{self.progress.step} steps at {self._speed():.0f} tasks a second")

    def _speed(self) -> float:
        tasks = self.progress.step * self.data.tasks_per_step * self.team.size
        return tasks / max(self.progress.seconds, 1e-9)

    def _hardware(self) -> str:
        cpu = f"CPU with {torch.get_num_threads()} threads"
        return (
            f"{self.team.size} x {torch.cuda.get_device_name(self.device) if self.on_gpu else cpu}"
        )
