"""The state of a run, saved so that it can go on after a kill."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import nn

from nordrain.errors import InvalidInput
from nordrain.files import write_atomically
from trainer.optimiser import Optimiser

FORMAT_VERSION = 1


def digest(paths: Iterable[Path]) -> str:
    total = hashlib.sha256()
    for path in paths:
        total.update(path.read_bytes())
    return total.hexdigest()


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    curves: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    settings: dict[str, Any]
    """What may not change between the parts of one run."""
    inputs: str = ""
    """The `digest` of the starting weights and the packs."""

    @property
    def path(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    def save(self, model: nn.Module, optimiser: Optimiser, progress: Progress) -> None:
        tensors = model.state_dict() | optimiser.tensors()
        header = {
            "format_version": FORMAT_VERSION,
            "settings": self.settings,
            "inputs": self.inputs,
            "progress": asdict(progress),
        }
        tensors = {name: value.cpu().contiguous() for name, value in tensors.items()}
        write_atomically(self.path, safetensors.torch.save(tensors, {"run": json.dumps(header)}))

    def restore(self, model: nn.Module, optimiser: Optimiser) -> Progress:
        """Load the saved state if there is one, and return how far the run had come."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InvalidInput(f"Cannot make {self.folder}: {error.strerror}.") from error
        if not self.path.exists():
            return Progress()
        cure = "Choose another output folder, or delete that file to start again."
        try:
            with safe_open(self.path, "pt") as file:
                header = json.loads((file.metadata() or {})["run"])
        except (SafetensorError, KeyError) as error:
            raise InvalidInput(f"{self.path} is damaged. {cure}") from error
        if header["format_version"] != FORMAT_VERSION or header["settings"] != self.settings:
            raise InvalidInput(f"{self.path} belongs to a run with other settings. {cure}")
        if header["inputs"] != self.inputs:
            raise InvalidInput(
                f"{self.path} belongs to a run with other packs or starting weights. {cure}"
            )

        tensors = safetensors.torch.load_file(self.path)
        model.load_state_dict({name: tensors.pop(name) for name in model.state_dict()})
        optimiser.restore(tensors)
        return Progress(**header["progress"])
