"""From cases to figures: scores, strata, reliability and the PIT histogram."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from trainer.evaluation.bootstrap import Estimate, mean, ratio
from trainer.evaluation.cases import THRESHOLDS_MM, pit_share

MODEL, KRIGING, INVERSE_DISTANCE = "model", "kriging", "inverse distance"

PIT_EDGES = np.linspace(0, 1, 11)
CHANCE_EDGES = (0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1)
SEASONS = ("Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov")
DISTANCE_EDGES_KM = (5, 10, 20, 40)
HEIGHT_EDGES_M = (200, 500, 1000)
INTENSITY_EDGES_MM = (0.1, 1, 5, 15)


@dataclass(frozen=True)
class Group:
    cases: int
    days: int
    scores: dict[str, dict[str, Estimate]]
    """By method, then by measure."""


@dataclass(frozen=True)
class Count:
    observed: int
    predicted: float


@dataclass(frozen=True)
class ReliabilityBin:
    cases: int
    predicted: float
    observed: Estimate


def by_method(cases: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {str(name): rows.set_index("date") for name, rows in cases.groupby("method", sort=False)}


def area_group(cases: pd.DataFrame) -> Group:
    """Score what areas and points have in common."""
    methods = by_method(cases)
    kriging = methods[KRIGING]
    scores = {
        name: {
            "crps_mm": mean(rows.crps_mm),
            "crps_over_kriging": ratio(rows.crps_mm, kriging.crps_mm),
            "mae_mm": mean(rows.error_mm),
            "inside_90": mean(rows.inside),
        }
        for name, rows in methods.items()
    }
    return Group(len(kriging), kriging.index.nunique(), scores)


def point_group(cases: pd.DataFrame) -> Group:
    group = area_group(cases)
    for name, rows in by_method(cases).items():
        group.scores[name]["brier"] = mean(rows.brier)
        for mm in THRESHOLDS_MM[1:]:
            observed_over_predicted = ratio(rows.observed_mm > mm, rows[f"above_{mm}"])
            group.scores[name][f"observed_over_predicted_{mm}_mm"] = observed_over_predicted
    return group


def strata(cases: pd.DataFrame) -> dict[str, dict[str, Group]]:
    """Split the cases by what is known before the held-out gauge is read.

    A split by the reading itself would reward whichever method exaggerates.
    """
    seasons = pd.to_datetime(cases.date).dt.month % 12 // 3
    labels = {
        "season": pd.cut(seasons, range(5), right=False, labels=SEASONS),
        "density": _classes(cases.nearest_gauge_km, DISTANCE_EDGES_KM, "km"),
        "height": _classes(cases.elevation_m, HEIGHT_EDGES_M, "m"),
        "intensity": _classes(cases.neighbours_mm, INTENSITY_EDGES_MM, "mm"),
    }
    return {
        name: {str(label): point_group(rows) for label, rows in cases.groupby(by, observed=True)}
        for name, by in labels.items()
    }


def counts(rows: pd.DataFrame, threshold_mm: int) -> Count:
    observed, predicted = rows.observed_mm > threshold_mm, rows[f"above_{threshold_mm}"]
    return Count(int(observed.sum()), float(predicted.sum()))


def reliability(rows: pd.DataFrame, threshold_mm: int) -> list[ReliabilityBin]:
    chance = f"above_{threshold_mm}"
    bins = np.digitize(rows[chance], CHANCE_EDGES[1:-1])
    return [
        ReliabilityBin(len(part), float(part[chance].mean()), mean(part.observed_mm > threshold_mm))
        for _, part in rows.groupby(bins)
    ]


def pit_histogram(rows: pd.DataFrame) -> list[Estimate]:
    pit, observed_mm = rows.pit.to_numpy(), rows.observed_mm.to_numpy()
    return [
        mean(pd.Series(pit_share(pit, observed_mm, low, high), rows.index))
        for low, high in pairwise(PIT_EDGES)
    ]


def _classes(values: pd.Series, edges: tuple[float, ...], unit: str) -> pd.Series:
    between = [f"{low:g}-{high:g} {unit}" for low, high in pairwise(edges)]
    names = [f"under {edges[0]:g} {unit}", *between, f"{edges[-1]:g} {unit} or more"]
    classes = pd.cut(values, [-np.inf, *edges, np.inf], right=False, labels=names)
    return classes.cat.add_categories("unknown").fillna("unknown")
