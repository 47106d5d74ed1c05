"""Real gauge records as plain arrays, which a machine with only torch can train on."""

from __future__ import annotations

import datetime as dt
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from nordrain.errors import InvalidInput
from nordrain.files import write_atomically

if TYPE_CHECKING:
    from jaxtyping import Bool, Float, Int

FORMAT_VERSION = "1"


@dataclass(frozen=True)
class Pack:
    """NaN marks what is missing. Held-out days and stations serve to choose between models."""

    xy_km: Float[Tensor, "station 2"]
    height_m: Float[Tensor, " station"]
    ordinal_day: Int[Tensor, " day"]
    amount_mm: Float[Tensor, "day station"]
    background_mm: Float[Tensor, "day station"]
    held_out_station: Bool[Tensor, " station"]
    held_out_day: Bool[Tensor, " day"]
    on_terrain: Bool[Tensor, ""]
    """Whether positions are in EPSG:3035. Otherwise they are local, and have no terrain."""
    gridded: Bool[Tensor, ""]
    """Whether the amounts were read from an analysis, and so lack a gauge's noise."""

    @property
    def month(self) -> Int[Tensor, " day"]:
        months = [dt.date.fromordinal(day).month for day in self.ordinal_day.tolist()]
        return self.ordinal_day.new_tensor(months)

    def save(self, path: Path) -> None:
        _save(path, "pack", vars(self))

    @classmethod
    def load(cls, path: Path, device: torch.device) -> Pack:
        return cls(**_load(path, "pack", device))


def save_normals(path: Path, daily_mm: Float[Tensor, "12 y x"]) -> None:
    _save(path, "normals", {"daily_mm": daily_mm})


def load_normals(path: Path) -> Float[Tensor, "12 y x"]:
    return _load(path, "normals", torch.device("cpu"))["daily_mm"]


def _save(path: Path, kind: str, tensors: dict[str, Tensor]) -> None:
    tensors = {name: tensor.contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(tensors, {f"{kind}_version": FORMAT_VERSION}))


def _load(path: Path, kind: str, device: torch.device) -> dict[str, Tensor]:
    cure = "Make it with `python -m trainer.prepare`."
    try:
        with safe_open(path, "pt") as file:
            version = (file.metadata() or {}).get(f"{kind}_version")
    except (OSError, SafetensorError) as error:
        raise InvalidInput(f"The {kind} file {path} cannot be read: {error}. {cure}") from error
    if version != FORMAT_VERSION:
        raise InvalidInput(f"{path} is not a {kind} file of version {FORMAT_VERSION}. {cure}")
    return safetensors.torch.load_file(path, str(device))
