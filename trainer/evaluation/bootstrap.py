"""Intervals from drawing whole days again. One day's gauges share their weather."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

RESAMPLES = 2000
CONFIDENCE = 0.95
MIN_DAYS = 5
"""Fewer days give no interval."""


@dataclass(frozen=True)
class Estimate:
    """A figure and its interval. NaN stands for what cannot be told."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


def ratio(above: pd.Series, below: pd.Series) -> Estimate:
    """Estimate one sum over another. Both are indexed by date, and share each draw of days."""
    sums = pd.concat([part.groupby(level=0).sum() for part in (above, below)], axis=1)
    daily = sums.fillna(0).to_numpy(np.float64)
    total_above, total_below = daily.sum(axis=0)
    if total_below == 0:
        return Estimate()
    value, days = float(total_above / total_below), len(daily)
    if days < MIN_DAYS:
        return Estimate(value)
    draws = np.random.default_rng(0).multinomial(days, np.full(days, 1 / days), RESAMPLES)
    drawn_above, drawn_below = (draws @ daily).T
    ratios = drawn_above[drawn_below > 0] / drawn_below[drawn_below > 0]
    low, high = np.quantile(ratios, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Estimate(value, float(low), float(high))


def mean(values: pd.Series) -> Estimate:
    """Estimate the mean of the values that are not NaN."""
    return ratio(values, values.notna())
