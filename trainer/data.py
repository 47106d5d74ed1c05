"""The stream of training batches and the fixed validation sets that a config describes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

import torch

from nordrain.errors import InvalidInput
from nordrain.geography.terrain import Terrain
from trainer.config import TrainConfig
from trainer.packs import Pack, load_normals
from trainer.tasks.draws import Draws
from trainer.tasks.real import RealGauges
from trainer.tasks.requests import fill_heights, vary_requests
from trainer.tasks.simulated import Simulator
from trainer.tasks.task import Tasks, no_background
from trainer.team import Team

STEPS_PER_DRAW = 8
"""Tasks are drawn for several steps at once, since a GPU is slow at many small operations."""
VALIDATION_SEED = 2**31


class Data:
    def __init__(self, config: TrainConfig, team: Team) -> None:
        self.config, self.team, self.device = config, team, team.device
        on_gpu = self.device.type == "cuda"
        self.tasks_per_step = config.tasks_per_step if on_gpu else config.cpu_tasks_per_step
        self.terrain = Terrain.shipped().to(self.device)
        self.simulator = Simulator(self.terrain, config.crop_km)
        self.packs = {
            pack: Pack.load(self._path(pack.name), self.device)
            for pack in config.packs
            if not pack.optional or self._path(pack.name).exists()
        }
        if config.packs and not self.packs:
            raise InvalidInput(
                f"{config.packs_folder} holds none of the packs of {config.name}. "
                "Make them with `python -m trainer.prepare`."
            )
        weighted = [(pack, settings.weight) for settings, pack in self.packs.items()]
        self.real = RealGauges(weighted, config.crop_km) if weighted else None
        has_normals = config.normals and self._path("normals").exists()
        self.normals_mm = load_normals(self._path("normals")) if has_normals else None
        names = [pack.name for pack in self.packs] + ["normals"] * has_normals
        self.paths = [self._path(name) for name in names]

    def batches(self, first_step: int) -> Iterator[Tasks]:
        """Yield a batch for each step, and seed that step, so that a resumed run repeats it."""
        first_draw, skip = divmod(first_step, STEPS_PER_DRAW)
        size = self.tasks_per_step
        for draw in count(first_draw):
            self._seed(2 * draw * STEPS_PER_DRAW)
            tasks = self._draw(size * STEPS_PER_DRAW)
            for part in range(skip, STEPS_PER_DRAW):
                self._seed(2 * (draw * STEPS_PER_DRAW + part) + 1)
                yield tasks[part * size : (part + 1) * size]
            skip = 0

    def validation_sets(self) -> dict[str, Tasks]:
        """Return fixed tasks: simulated ones, and each pack's held-out part."""
        torch.manual_seed(VALIDATION_SEED)
        draws = Draws(self.tasks_per_step * self.config.validation_steps, self.device)
        sets = {"simulated": self.simulator.draw(draws)}
        for settings, pack in self.packs.items():
            if pack.held_out_day.any():
                tasks = RealGauges([(pack, 1)], self.config.crop_km, held_out=True).draw(draws)
                sets[settings.name] = replace(
                    tasks,
                    gauges=fill_heights(tasks.gauges, self.terrain, tasks.frame),
                    targets=fill_heights(tasks.targets, self.terrain, tasks.frame),
                    background=no_background(draws.tasks, self.device),
                )
        return sets

    def _path(self, name: str) -> Path:
        return Path(self.config.packs_folder) / f"{name}.safetensors"

    def _seed(self, index: int) -> None:
        index = index * self.team.size + self.team.rank
        # The CPU's generator keeps only 32 bits, so the run's seed is spread through them.
        torch.manual_seed((self.config.seed * 0x9E3779B1 + index) % VALIDATION_SEED)

    def _draw(self, size: int) -> Tasks:
        real = round(size * self.config.real_share)
        forecasts = round((size - real) * self.config.background_share)
        sources = [
            (self.simulator, size - real - forecasts),
            (replace(self.simulator, with_forecast=True), forecasts),
            (self.real, real),
        ]
        parts = [source.draw(Draws(n, self.device)) for source, n in sources if source and n]
        tasks = Tasks.join(parts)[torch.randperm(size, device=self.device)]
        return vary_requests(tasks, self.terrain, self.config.background_share)
