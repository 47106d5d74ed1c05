"""The model that a run starts from, and the record of what it will have seen."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn import functional

from nordrain.neural_process.model import CorrConvNP
from nordrain.neural_process.weights import Provenance, load_weights
from trainer.config import TrainConfig
from trainer.data import Data


def starting_point(config: TrainConfig, data: Data) -> tuple[CorrConvNP, Provenance]:
    torch.manual_seed(config.seed)
    if config.start_path:
        start = load_weights(config.start_path)
        model, before = start.model, start.provenance
    else:
        model, before = CorrConvNP(config.model), Provenance(config.name)
    if data.normals_mm is not None:
        model = with_normals(model, data.normals_mm)

    days = {day for pack in data.packs.values() for day in pack.ordinal_day.tolist()}
    for first, last in before.trained_days:
        first_day, last_day = (dt.date.fromisoformat(end).toordinal() for end in (first, last))
        days.update(range(first_day, last_day + 1))
    credits = list(dict.fromkeys(before.credits + [pack.credit for pack in data.packs]))
    return model, Provenance(config.name, credits, before.stages, _as_ranges(days))


def with_normals(model: CorrConvNP, normals_mm: Tensor) -> CorrConvNP:
    """Freeze normals into a model. One that had none answers as before until it is trained."""
    if model.normals is None:
        sets = [*model.config.context_sets, "normals"]
        wider, state = CorrConvNP(replace(model.config, context_sets=sets)), model.state_dict()
        added = wider.set_conv.sizes[-1]
        for level in range(model.set_conv.levels):
            name = f"unet.embed.{level}.weight"
            by_smoothing = state[name].unflatten(1, (1 if level else 2, -1))
            state[name] = functional.pad(by_smoothing, (0, 0, 0, 0, 0, added)).flatten(1, 2)
        wider.load_state_dict(wider.state_dict() | state)
        model = wider
    assert model.normals is not None
    model.normals.daily_mm.copy_(normals_mm)
    return model


def _as_ranges(ordinal_days: Iterable[int]) -> list[list[str]]:
    ranges: list[list[int]] = []
    for day in sorted(ordinal_days):
        if ranges and ranges[-1][1] == day - 1:
            ranges[-1][1] = day
        else:
            ranges.append([day, day])
    return [[dt.date.fromordinal(day).isoformat() for day in ends] for ends in ranges]
