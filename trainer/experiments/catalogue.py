"""The experiments by name, and what running one leaves behind."""

import json
import math
import platform
from typing import Any

import torch

from nordrain.errors import InvalidInput
from nordrain.files import write_atomically
from trainer.experiments import plots
from trainer.experiments.bench import Bench
from trainer.experiments.claims import (
    ablation,
    autoencoder,
    diagonalise,
    likelihoods,
    rainfall,
    regression,
)

FORMAT_VERSION = 1
QUICK_SCALE = 0.03
EXPERIMENTS = {
    "regression": regression,
    "diagonalise": diagonalise,
    "likelihoods": likelihoods,
    "rainfall": rainfall,
    "autoencoder": autoencoder,
    "ablation": ablation,
}


def run(name: str, bench: Bench) -> dict[str, Any]:
    """Write figures.json, scores.png and curves.png to the bench's folder. Return the figures."""
    if name not in EXPERIMENTS:
        raise InvalidInput(
            f"There is no experiment {name!r}. Choose from {', '.join(EXPERIMENTS)}."
        )
    if not 0 < bench.scale < math.inf:
        raise InvalidInput(f"The scale is {bench.scale}. Give a number above 0.")
    panels = EXPERIMENTS[name].run(bench)
    figures = {
        "format_version": FORMAT_VERSION,
        "experiment": name,
        "claim": EXPERIMENTS[name].CLAIM,
        "scale": bench.scale,
        "seed": bench.seed,
        "hardware": f"{platform.machine()} CPU with {torch.get_num_threads()} threads",
        "panels": [panel.summary() for panel in panels],
        "runs": {
            run_name: {
                "weights": sum(tensor.numel() for tensor in loop.course.model.parameters()),
                "steps": loop.progress.step,
                "tasks_per_step": loop.course.tasks_per_step,
                "cpu_seconds": round(loop.progress.seconds, 1),
                "curve": loop.progress.curves,
            }
            for run_name, loop in bench.runs.items()
        },
    }
    write_atomically(bench.folder / "figures.json", json.dumps(figures, indent=1).encode())
    write_atomically(bench.folder / "scores.png", plots.scores(figures))
    write_atomically(bench.folder / "curves.png", plots.curves(figures))
    return figures
