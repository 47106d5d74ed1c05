"""Real gauge records as plain arrays, which a machine with only torch can train on."""

from __future__ import annotations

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
    from jaxtyping import Bool, Float

FORMAT_VERSION = "1"


@dataclass(frozen=True)
class Pack:
    """NaN marks what is missing. Held-out days and stations serve to choose between models."""

    xy_km: Float[Tensor, "station 2"]
    height_m: Float[Tensor, " station"]
    amount_mm: Float[Tensor, "day station"]
    background_mm: Float[Tensor, "day station"]
    held_out_station: Bool[Tensor, " station"]
    held_out_day: Bool[Tensor, " day"]
    on_terrain: Bool[Tensor, ""]
    """Whether positions are in EPSG:3035. Otherwise they are local, and have no terrain."""

    def save(self, path: Path) -> None:
        tensors = {name: tensor.contiguous() for name, tensor in vars(self).items()}
        write_atomically(path, safetensors.torch.save(tensors, {"pack_version": FORMAT_VERSION}))

    @classmethod
    def load(cls, path: Path, device: torch.device) -> Pack:
        cure = "Make it with `python -m trainer.prepare`."
        try:
            with safe_open(path, "pt") as file:
                version = (file.metadata() or {}).get("pack_version")
        except (OSError, SafetensorError) as error:
            raise InvalidInput(f"The pack {path} cannot be read: {error}. {cure}") from error
        if version != FORMAT_VERSION:
            raise InvalidInput(f"{path} is not a pack of version {FORMAT_VERSION}. {cure}")
        return cls(**safetensors.torch.load_file(path, str(device)))
