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
from trainer.config import TrainConfig
from trainer.optimiser import Optimiser

FORMAT_VERSION = 1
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
    config: TrainConfig
    model: nn.Module
    optimiser: Optimiser
    inputs: str
    """The `digest` of the starting weights and the packs."""

    @property
    def path(self) -> Path:
        return self.config.folder / "checkpoint.safetensors"

    def save(self, progress: Progress) -> None:
        tensors = self.model.state_dict() | self.optimiser.tensors()
        header = {
            "format_version": FORMAT_VERSION,
            "settings": self._settings(),
            "inputs": self.inputs,
            "progress": asdict(progress),
        }
        tensors = {name: value.cpu().contiguous() for name, value in tensors.items()}
        write_atomically(self.path, safetensors.torch.save(tensors, {"run": json.dumps(header)}))

    def restore(self) -> Progress:
        """Load the saved state if there is one, and return how far the run had come."""
        if not self.path.exists():
            return Progress()
        cure = "Choose another output folder, or delete that file to start again."
        try:
            with safe_open(self.path, "pt") as file:
                header = json.loads((file.metadata() or {})["run"])
        except (SafetensorError, KeyError) as error:
            raise InvalidInput(f"{self.path} is damaged. {cure}") from error
        if header["format_version"] != FORMAT_VERSION or header["settings"] != self._settings():
            raise InvalidInput(f"{self.path} belongs to a run with other settings. {cure}")
        if header.get("inputs", self.inputs) != self.inputs:
            raise InvalidInput(
                f"{self.path} belongs to a run with other packs or starting weights. {cure}"
            )

        tensors = safetensors.torch.load_file(self.path)
        self.model.load_state_dict({name: tensors.pop(name) for name in self.model.state_dict()})
        self.optimiser.restore(tensors)
        return Progress(**header["progress"])

    def _settings(self) -> dict[str, Any]:
        return {k: v for k, v in asdict(self.config).items() if k not in _FREE_SETTINGS}
