"""A whole evaluation of one model."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import torch

from nordrain.downscaler import Downscaler
from trainer.evaluation import summary
from trainer.evaluation.bootstrap import Estimate
from trainer.evaluation.cases import THRESHOLDS_MM, Methods, area_cases, one_thread, point_cases
from trainer.evaluation.days import MIN_GAUGES, CannotScore, Source, trained_on
from trainer.evaluation.inverse_distance import InverseDistance
from trainer.evaluation.kriging import Kriging
from trainer.evaluation.methods import Network
from trainer.evaluation.summary import INVERSE_DISTANCE, KRIGING, MODEL

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Evaluation:
    """Every figure. Its fields are the keys of the JSON report."""

    model: str
    source: str
    background: bool
    dates: list[dt.date]
    days_trained_on: int
    points: summary.Group
    areas: summary.Group | None
    strata: dict[str, dict[str, summary.Group]]
    counts: dict[int, dict[str, summary.Count]]
    """By threshold in mm, then by method, as is `reliability`."""
    reliability: dict[int, dict[str, list[summary.ReliabilityBin]]]
    pit: dict[str, list[Estimate]]
    warnings: list[str]
    format_version: int = FORMAT_VERSION


def evaluate(
    downscaler: Downscaler, source: Source, on_day: Callable[[], None] = lambda: None
) -> Evaluation:
    """Score every day of `source`, and call `on_day` after each. Raises CannotScore."""
    methods: Methods = {
        MODEL: Network(downscaler),
        KRIGING: Kriging(),
        INVERSE_DISTANCE: InverseDistance(),
    }
    warnings = list(source.warnings)
    # All are read first, so that a bad row in the last day does not cost the whole run.
    days = list(source.days(warnings.append))
    if not days:
        needs = f"{MIN_GAUGES} gauges" + (" and a background" if source.background else "")
        raise CannotScore(f"No day of {source.name} can be scored. A day needs at least {needs}.")
    at_points: list[pd.DataFrame] = []
    over_areas: list[pd.DataFrame] = []
    with one_thread():
        for day in days:
            at_points += point_cases(methods, day)
            over_areas += area_cases(methods, day)
            on_day()

    cases = _with_ground_heights(pd.concat(at_points, ignore_index=True), downscaler)
    rows = summary.by_method(cases)
    with_spread = (MODEL, KRIGING)
    return Evaluation(
        model=downscaler.version,
        source=source.name,
        background=source.background is not None,
        dates=[day.date for day in days],
        days_trained_on=sum(trained_on(downscaler.weights.provenance, day.date) for day in days),
        points=summary.point_group(cases),
        areas=summary.area_group(pd.concat(over_areas)) if over_areas else None,
        strata=summary.strata(cases),
        counts={
            mm: {name: summary.counts(rows[name], mm) for name in rows} for mm in THRESHOLDS_MM
        },
        reliability={
            mm: {name: summary.reliability(rows[name], mm) for name in with_spread}
            for mm in THRESHOLDS_MM
        },
        pit={name: summary.pit_histogram(rows[name]) for name in with_spread},
        warnings=warnings,
    )


def _with_ground_heights(cases: pd.DataFrame, downscaler: Downscaler) -> pd.DataFrame:
    xy_km = torch.tensor(cases[["x_km", "y_km"]].to_numpy("float32"), device=downscaler.device)
    ground_m = downscaler.terrain.height_m(xy_km).cpu().numpy()
    return cases.assign(elevation_m=cases.elevation_m.fillna(pd.Series(ground_m)))
