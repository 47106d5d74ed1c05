"""The training loop."""

from __future__ import annotations

import math
import time
from dataclasses import asdict, replace
from pathlib import Path

import torch

from nordrain.devices import choose_device
from nordrain.errors import InvalidInput
from nordrain.neural_process.lattice import Lattice
from nordrain.neural_process.model import CorrConvNP
from nordrain.neural_process.weights import Provenance, load_weights, save_weights
from trainer import objective, report
from trainer.checkpoint import Checkpoint, Progress
from trainer.config import TrainConfig
from trainer.data import Data
from trainer.optimiser import Optimiser
from trainer.tasks.task import Tasks

WARM_UP_STEPS = 150


def train(config: TrainConfig) -> Path:
    """Train, or go on from the checkpoint in the config's folder, and return the weights."""
    return Run(config).finish()


class Run:
    def __init__(self, config: TrainConfig) -> None:
        self.config, self.device = config, choose_device(config.device)
        self.on_gpu = self.device.type == "cuda"
        self.data = Data(config, self.device)
        torch.manual_seed(config.seed)
        if config.start_from:
            start = load_weights(Path(config.start_from))
            self.model, self.provenance = start.model, start.provenance
        else:
            self.model, self.provenance = CorrConvNP(config.model), Provenance(config.name)
        self.model.to(self.device).train()
        half_km = torch.full((2,), config.crop_km / 2 - 1)
        self.crop: Lattice = self.model.core_around(-half_km, half_km)

        self.optimiser = Optimiser(self.model, config.weight_decay)
        try:
            config.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InvalidInput(f"Cannot make {config.folder}: {error.strerror}.") from error
        self.checkpoint = Checkpoint(config, self.model, self.optimiser)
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
        report.say(f"Training {config.name} on {self._hardware()} from step {progress.step}")
        batches = self.data.batches(progress.step)
        started = time.monotonic() - progress.seconds
        saved_at = progress.seconds
        while self.done < 1:
            validations = int(self.done * config.validations)
            self._step(next(batches))
            progress.step += 1
            progress.seconds = time.monotonic() - started
            report.show_progress(self.done, progress.step, self._speed(), progress.seconds)
            if int(self.done * config.validations) > validations:
                self._validate()
            if self.done == 1 or progress.seconds - saved_at >= config.checkpoint_seconds:
                self.checkpoint.save(progress)
                saved_at = progress.seconds
        return self._save_weights()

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

    def _save_weights(self) -> Path:
        # Folders are left out: they would tie the file to the machine that made it.
        config = replace(self.config, model=self.model.config, out="", start_from=None)
        stage = {
            "config": asdict(config),
            "steps": self.progress.step,
            "seconds": round(self.progress.seconds),
            "tasks_per_second": round(self._speed()),
            "hardware": self._hardware(),
        }
        used = [pack.credit for pack in config.packs if config.real_share and pack.weight]
        credits = list(dict.fromkeys(self.provenance.credits + used))
        path = self.config.folder / "model.safetensors"
        provenance = Provenance(config.name, credits, [*self.provenance.stages, stage])
        save_weights(path, self.model, provenance)
        report.say(f"{self.progress.step} steps at {self._speed():.0f} tasks a second")
        return path

    def _speed(self) -> float:
        return self.progress.step * self.data.tasks_per_step / max(self.progress.seconds, 1e-9)

    def _hardware(self) -> str:
        if self.on_gpu:
            return torch.cuda.get_device_name(self.device)
        return f"{torch.get_num_threads()} CPU threads"
