"""A training run's settings, read from TOML."""

from __future__ import annotations

import math
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nordrain import assets
from nordrain.errors import InvalidInput
from nordrain.neural_process.model import ModelConfig

SHIPPED = Path(__file__).parent / "configs"


@dataclass(frozen=True)
class PackConfig:
    name: str
    """NAME.safetensors in the packs folder."""
    weight: float
    """Its share of the real tasks, against the other packs' weights."""
    credit: str
    optional: bool = False
    """Whether to go on without it if the file is not there."""


@dataclass(frozen=True)
class TrainConfig:
    name: str
    out: str = ""
    """The folder for weights, checkpoint and curves: runs/NAME unless given."""
    start_from: str | None = None
    """Weights to go on from: a file, or "shipped". Their own model config then applies."""
    model: ModelConfig = field(default_factory=ModelConfig)
    steps: int | None = None
    minutes: float | None = None
    """With both budgets, the one that runs out first ends the run."""
    seed: int = 0
    device: str | None = None
    compile: bool = False
    """Whether to compile the U-Net on CUDA, which pays after a few minutes."""
    tasks_per_step: int = 192
    cpu_tasks_per_step: int = 4
    crop_km: float = 768.0
    learning_rate: float = 2e-3
    cpu_learning_rate: float = 1e-3
    weight_decay: float = 0.05
    dependence_weight: float = 0.5
    """How much the members' joint likelihood counts in the loss."""
    background_share: float = 0.25
    real_share: float = 0.0
    packs: list[PackConfig] = field(default_factory=list)
    packs_folder: str = "packs"
    normals: bool = False
    """Whether to freeze the packs folder's normals into the model, if it has any."""
    validations: int = 10
    validation_steps: int = 6
    checkpoint_seconds: float = 60.0

    def __post_init__(self) -> None:
        budgets = [budget for budget in (self.steps, self.minutes) if budget is not None]
        if not budgets or not all(0 < budget < math.inf for budget in budgets):
            raise ValueError("give a positive budget of steps or minutes")
        if not (self.learning_rate > 0 and self.cpu_learning_rate > 0 and self.weight_decay >= 0):
            raise ValueError("the learning rates must be above 0, and weight_decay 0 or more")
        if not 0 <= self.real_share <= 1 or not 0 <= self.background_share <= 1:
            raise ValueError("real_share and background_share must lie between 0 and 1")
        if bool(self.real_share) != bool(self.packs) or any(p.weight <= 0 for p in self.packs):
            raise ValueError("real_share needs a pack, and a pack needs a real_share and a weight")
        counts = ("tasks_per_step", "cpu_tasks_per_step", "validations", "validation_steps")
        if any(getattr(self, name) < 1 for name in counts) or self.crop_km < 64 or self.seed < 0:
            raise ValueError(f"{', '.join(counts)} must be 1 or more, crop_km 64, and seed 0")

    @property
    def folder(self) -> Path:
        return Path(self.out) if self.out else Path("runs") / self.name

    @property
    def start_path(self) -> Path | None:
        if self.start_from == "shipped":
            return assets.MODEL
        return Path(self.start_from) if self.start_from else None


def load_config(path_or_name: str | Path, **overrides: Any) -> TrainConfig:
    """Read a TOML file, or a shipped config by name. Overrides that are None are ignored."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    path = shipped.get(str(path_or_name), Path(path_or_name))
    given: dict[str, Any] = {
        name: str(value) if isinstance(value, Path) else value
        for name, value in overrides.items()
        if value is not None
    }
    if given.keys() & {"steps", "minutes"}:
        given = {"steps": None, "minutes": None} | given  # a new budget replaces the file's
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
        table["model"] = ModelConfig(**table.get("model", {}))
        table["packs"] = [PackConfig(**pack) for pack in table.get("packs", [])]
        table.setdefault("name", path.stem)
        return TrainConfig(**table | given)
    except OSError as error:
        raise InvalidInput(
            f"The config {path} cannot be read: {error.strerror}. "
            f"Give a TOML file, or one of {', '.join(shipped)}."
        ) from error
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"The config {path} is not valid: {error}.") from error
