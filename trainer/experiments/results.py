"""An experiment's figures, with their intervals."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from scipy import stats
from torch import Tensor

from trainer.evaluation.bootstrap import CONFIDENCE, Estimate

LOG_LIKELIHOOD = "log-likelihood per target"


def estimate(values: Tensor) -> Estimate:
    """Return the mean with Student's interval, which unlike a bootstrap suits five seeds."""
    mean, error = float(values.mean()), float(values.std()) / math.sqrt(len(values))
    reach = float(stats.t.ppf((1 + CONFIDENCE) / 2, len(values) - 1)) * error
    return Estimate(*(round(value, 4) for value in (mean, mean - reach, mean + reach)))


@dataclass(frozen=True)
class Panel:
    """One comparison. All its models are scored on the same units, so differences are paired."""

    title: str
    scores: dict[str, Tensor]
    pairs: Iterable[tuple[str, str]] = ()
    """The differences that bear on the claim: the first less the second."""
    measure: str = LOG_LIKELIHOOD
    units: str = "tasks"
    paper: dict[str, float] = field(default_factory=dict)

    def summary(self) -> dict[str, Any]:
        differences = {
            f"{first} - {second}": self.scores[first] - self.scores[second]
            for first, second in self.pairs
        }
        return {
            "title": self.title,
            "measure": self.measure,
            "intervals_over": f"{len(next(iter(self.scores.values())))} {self.units}",
            "scores": {name: asdict(estimate(each)) for name, each in self.scores.items()},
            "differences": {name: asdict(estimate(each)) for name, each in differences.items()},
            "paper": self.paper,
        }


def as_text(figures: dict[str, Any]) -> str:
    lines = [figures["claim"]]
    for panel in figures["panels"]:
        lines += ["", f"{panel['title']}: {panel['measure']}, over {panel['intervals_over']}"]
        rows = panel["scores"] | panel["differences"]
        for name, row in rows.items():
            paper = f"  paper {panel['paper'][name]}" if name in panel["paper"] else ""
            interval = f"{row['value']:7.3f}  ({row['low']:.3f} to {row['high']:.3f})"
            lines.append(f"  {name:<{max(map(len, rows))}}  {interval}{paper}")
    return "\n".join(lines)
