"""Cross-validation of one day: a row for each method and each held-out gauge or area."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager

import numpy as np
import pandas as pd
import scoringrules
from numpy.typing import NDArray
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

from nordrain.gauges import Points
from nordrain.geography.projection import Floats, unproject
from trainer.evaluation.days import MIN_GAUGES, CannotScore, Day, some
from trainer.evaluation.inverse_distance import InverseDistance
from trainer.evaluation.methods import Method, Question

FOLDS = 5
THRESHOLDS_MM = (0, 10, 30)
INTERVAL = (0.05, 0.95)

MEMBERS = 100
AREA_GAUGES = 12
AREAS_A_GAUGE = 2
"""On average. Areas that overlap more would add little."""
RAINY_DAY_MM = 0.5
RAINY_AREA_MM = 1.0
"""A dry area is inside every interval that starts at 0, which says nothing of the spread."""

Methods = Mapping[str, Method]


def one_thread() -> AbstractContextManager[object]:
    """The problems are small and many: torch's and BLAS's threads would only get in the way."""
    return threadpool_limits(1)


def point_cases(methods: Methods, day: Day) -> Iterator[pd.DataFrame]:
    """Hold out each gauge once."""
    folds = np.arange(len(day.gauges)) % FOLDS
    for fold in range(FOLDS):
        question, observed_mm = _hold_out(day, folds == fold)
        asked = question.asked
        about = {
            "date": day.date,
            "x_km": asked.xy_km[:, 0],
            "y_km": asked.xy_km[:, 1],
            "elevation_m": asked.elevation_m,
            "nearest_gauge_km": KDTree(question.given.xy_km).query(asked.xy_km)[0],
            "neighbours_mm": InverseDistance().forecast(question).value_mm,
            "observed_mm": observed_mm,
        }
        for name, method in methods.items():
            forecast = method.forecast(question)
            crps_mm = forecast.crps_mm(observed_mm)
            _require_finite(crps_mm, name, day)
            chances = {f"above_{mm}": forecast.exceedance(mm) for mm in THRESHOLDS_MM}
            pit = forecast.cdf(observed_mm)
            scores = {
                "crps_mm": crps_mm,
                "error_mm": np.abs(forecast.median_mm() - observed_mm),
                "brier": scoringrules.brier_score(1.0 * (observed_mm > 0), chances["above_0"]),
                "pit": pit,
                "inside": pit_share(pit, observed_mm, *INTERVAL),
            }
            yield pd.DataFrame({"method": name, **about, **chances, **scores})


def area_cases(methods: Methods, day: Day) -> Iterator[pd.DataFrame]:
    """Give each third of the gauges in turn, and score members on means of the others."""
    thirds = np.arange(len(day.gauges)) % 3
    for third in range(3):
        question, at_gauges_mm = _hold_out(day, thirds != third)
        given_mm = question.given.amount_mm
        if len(given_mm) >= MIN_GAUGES and given_mm.mean() >= RAINY_DAY_MM:
            yield from _score_areas(methods, day, question, at_gauges_mm)


def _score_areas(
    methods: Methods, day: Day, question: Question, at_gauges_mm: Floats
) -> Iterator[pd.DataFrame]:
    xy_km = question.asked.xy_km
    _, areas = KDTree(xy_km).query(xy_km[:: AREA_GAUGES // AREAS_A_GAUGE], k=AREA_GAUGES)
    observed_mm = at_gauges_mm[areas].mean(axis=-1)
    is_rainy = InverseDistance().forecast(question).value_mm[areas].mean(axis=-1) > RAINY_AREA_MM
    for name, method in methods.items():
        members_mm = method.members_mm(question, MEMBERS, day.date.toordinal())
        _require_finite(members_mm, name, day)
        means_mm = members_mm[:, areas].mean(axis=-1)
        # With these plotting positions, the interval of a perfect ensemble holds just its share.
        low_mm, high_mm = np.quantile(means_mm, INTERVAL, axis=0, method="weibull")
        inside = (low_mm <= observed_mm) & (observed_mm <= high_mm)
        has_spread = np.ptp(members_mm, axis=0).any()
        scores = {
            "crps_mm": scoringrules.crps_ensemble(observed_mm, means_mm.T, estimator="pwm"),
            "error_mm": np.abs(np.median(means_mm, axis=0) - observed_mm),
            "inside": np.where(is_rainy & has_spread, inside, np.nan),
        }
        yield pd.DataFrame({"method": name, "date": day.date, **scores})


def pit_share(pit: Floats, observed_mm: Floats, low: float, high: float) -> Floats:
    """Return how much of each case's probability integral transform lies in [low, high).

    A dry reading could have any rank up to P(dry), so it is spread evenly over that span. This is
    the non-randomised PIT of Czado, Gneiting and Held (2009).
    """
    pit = pit.clip(1e-12, 1 - 1e-12)
    if_dry = (pit.clip(low, high) - low) / pit
    if_wet = np.where(np.isnan(pit), np.nan, (low <= pit) & (pit < high))
    return np.where(observed_mm > 0, if_wet, if_dry)


def _hold_out(day: Day, is_held: NDArray[np.bool_]) -> tuple[Question, Floats]:
    held = some(day.gauges, is_held)
    asked = Points(*unproject(held.xy_km), held.xy_km, held.elevation_m)
    return Question(some(day.gauges, ~is_held), asked, day.background), held.amount_mm


def _require_finite(values: Floats, name: str, day: Day) -> None:
    # Means pass over NaN, so a method could otherwise gain by failing on the hard days.
    if not np.isfinite(values).all():
        raise CannotScore(f"On {day.date}, {name} predicts values that are not finite.")
