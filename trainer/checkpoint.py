"""The state of a run, saved so that it can go on after a kill."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.optim import Optimizer

from nordrain.errors import InvalidInput
from nordrain.files import write_atomically
from trainer.config import TrainConfig

FORMAT_VERSION = 1
# These may change between the parts of one run.
_FREE_SETTINGS = {"out", "steps", "minutes", "device", "compile", "checkpoint_seconds"}


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    curves: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Checkpoint:
    config: TrainConfig
    model: nn.Module
    optimizer: Optimizer

    @property
    def path(self) -> Path:
        return self.config.folder / "checkpoint.safetensors"

    def save(self, progress: Progress) -> None:
        tensors = {f"model/{name}": value for name, value in self.model.state_dict().items()}
        for index, state in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in state.items()}
        header = {
            "format_version": FORMAT_VERSION,
            "settings": self._settings(),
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

        groups: dict[str, dict[str, Tensor]] = {}
        for key, value in safetensors.torch.load_file(self.path).items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = value
        self.model.load_state_dict(groups.pop("model"))
        state = {int(index): values for index, values in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        # The fused optimiser reads moments in their parameter's memory order, which saving lost.
        for parameter, moments in self.optimizer.state.items():
            for name in ("exp_avg", "exp_avg_sq"):
                moments[name] = parameter.detach().clone().copy_(moments[name])
        return Progress(**header["progress"])

    def _settings(self) -> dict[str, Any]:
        return {k: v for k, v in asdict(self.config).items() if k not in _FREE_SETTINGS}
