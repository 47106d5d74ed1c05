"""What is known about a version."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from nordrain.neural_process.weights import Weights


@dataclass(frozen=True)
class Manifest:
    version: str
    sha256: str
    """Of the weights file."""
    added: str | None
    """When, in ISO 8601 and UTC. None for the shipped model."""
    scores: dict[str, Any]
    config: dict[str, Any]
    provenance: dict[str, Any]
    """The credits of the training data, and each run that led to the weights."""

    @classmethod
    def of(
        cls, weights: Weights, sha256: str, added: str | None, scores: Mapping[str, Any]
    ) -> "Manifest":
        config, provenance = asdict(weights.model.config), asdict(weights.provenance)
        return cls(weights.version, sha256, added, dict(scores), config, provenance)
