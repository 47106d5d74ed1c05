"""Model files: safetensors, with the format version and the config in the header."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open

from nordrain.errors import InvalidInput
from nordrain.files import write_atomically
from nordrain.neural_process.model import CorrConvNP, ModelConfig

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Provenance:
    name: str
    credits: list[str] = field(default_factory=list)
    stages: list[dict[str, Any]] = field(default_factory=list)
    """Each training run that led to these weights: its config, its length and its hardware."""
    trained_days: list[list[str]] = field(default_factory=list)
    """The first and last date of each run of real days that any stage has seen."""


@dataclass(frozen=True)
class Weights:
    model: CorrConvNP
    provenance: Provenance
    version: str
    """The name, and the start of the file's SHA-256."""


def save_weights(path: Path, model: CorrConvNP, provenance: Provenance) -> None:
    # One header entry, because safetensors writes several in a random order.
    header = {
        "format_version": FORMAT_VERSION,
        "config": asdict(model.config),
        "provenance": asdict(provenance),
    }
    tensors = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    write_atomically(path, safetensors.torch.save(tensors, {"nordrain": json.dumps(header)}))


def load_weights(path: Path) -> Weights:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["nordrain"])
        if header["format_version"] != FORMAT_VERSION:
            raise InvalidInput(
                f"The model {path} has format version {header['format_version']}, and this "
                f"nordrain reads version {FORMAT_VERSION}. Upgrade nordrain."
            )
        content = path.read_bytes()
        model = CorrConvNP(ModelConfig(**header["config"]))
        model.load_state_dict(safetensors.torch.load(content))
        provenance = Provenance(**header["provenance"])
    except OSError as error:
        raise InvalidInput(f"The model {path} cannot be read: {error}") from error
    except (SafetensorError, KeyError, TypeError, RuntimeError, json.JSONDecodeError) as error:
        raise InvalidInput(f"{path} is damaged, or is not a nordrain model.") from error
    if not all(tensor.isfinite().all() for tensor in model.parameters()):
        raise InvalidInput(f"The model {path} is damaged: some weights are not finite.")
    checksum = hashlib.sha256(content).hexdigest()[:8]
    return Weights(model.eval(), provenance, f"{provenance.name}-{checksum}")
