"""Real gauges as the thesis's model takes them: places and amounts, and nothing else."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from nordrain.errors import InvalidInput
from trainer.checkpoint import digest
from trainer.experiments.tasks.task import CPU, Points, Task
from trainer.packs import Pack
from trainer.tasks.draws import Draws
from trainer.tasks.real import RealGauges
from trainer.tasks.task import Tasks

CROP_KM = 240.0
ASKED_SHARE = 0.3
AREA_GAUGES = 6


class GaugeDays:
    """Every pack of real gauges in a folder."""

    def __init__(self, folder: Path) -> None:
        paths = [path for path in sorted(folder.glob("*.safetensors")) if path.stem != "normals"]
        self.digest = digest(paths)
        packs = [Pack.load(path, CPU) for path in paths]
        self.packs = [pack for pack in packs if pack.held_out_day.any() and not pack.gridded]
        if not self.packs:
            raise InvalidInput(
                f"{folder} holds no pack of gauges with held-out days. "
                "Make one with `python -m trainer.prepare`, or give its folder with --packs."
            )
        # By the root of their size, or the longest record would be nearly all of training.
        weighted = [(pack, float(pack.amount_mm.isfinite().sum().sqrt())) for pack in self.packs]
        self.real = RealGauges(weighted, CROP_KM)

    def training(self, count: int) -> Tasks:
        return _bare(self.real.draw(Draws(count, CPU)))

    def held_out(self, days_per_pack: int) -> Tasks:
        """Return one crop for each of some held-out days, if it has gauges enough for an area.

        A pack's own held-out stations are too few for that, so a random share is asked for.
        """
        crops = []
        for pack in self.packs:
            days = pack.held_out_day.nonzero()[:, 0]
            for day in days[torch.randperm(len(days))[:days_per_pack]]:
                alone = replace(
                    pack,
                    held_out_day=torch.arange(len(pack.held_out_day)) == day,
                    held_out_station=torch.rand(len(pack.xy_km)) < ASKED_SHARE,
                )
                crops.append(RealGauges([(alone, 1)], CROP_KM, held_out=True).draw(Draws(1, CPU)))
        tasks = Tasks.join(crops)
        tasks = tasks[tasks.target_mm.isfinite().sum(1) >= AREA_GAUGES]
        if len(tasks) < 2:
            raise InvalidInput(
                f"The packs have too few held-out days with {AREA_GAUGES / ASKED_SHARE:.0f} "
                f"gauges in {CROP_KM:.0f} km. Give a denser network or a longer record."
            )
        return _bare(tasks)


def as_task(tasks: Tasks) -> Task:
    def points(rows: Tensor) -> Points:
        used = max(int(rows[..., 3].isfinite().sum(1).max()), AREA_GAUGES)  # these come first
        return Points(rows[:, :used, :2], rows[:, :used, 3])

    return Task(points(tasks.gauges), points(tasks.targets))


def _bare(tasks: Tasks) -> Tasks:
    """Take away the heights, the terrain, the background and the date."""
    tasks.gauges[..., 2] = tasks.targets[..., 2] = tasks.background[..., 2] = torch.nan
    return replace(
        tasks,
        background=tasks.background[:, :16],
        frame=torch.full_like(tasks.frame, torch.nan),
        month=torch.zeros_like(tasks.month),
    )
