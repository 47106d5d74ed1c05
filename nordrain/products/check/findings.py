"""The case against each reading."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from nordrain.gauges import Gauges
from nordrain.gauges.rows import LEFT_OUT
from nordrain.geography.projection import Floats
from nordrain.products.check.faults import fault_odds
from nordrain.products.check.held_out import HeldOut, Mask
from nordrain.products.check.twins import contradicting_mm

SUSPECT_ODDS = 25.0
"""About 1% of the readings of real days pass this. See benchmarks/gauge_check.py."""
REACH_KM = 100
MIN_NEIGHBOURS = 2
"""With one, a disagreement does not say which of the two is wrong."""
MAX_DISTRUSTED = 1 / 3
"""In a tiny network one fault makes all look wrong, and some must be left to judge by."""


@dataclass(frozen=True)
class Findings:
    """One entry for each row that has a usable reading."""

    amount_mm: Floats
    trusted: Mask
    """Over all rows: those that the predictions came from."""
    expected: xr.Dataset
    odds: Floats
    """(fault, reading): see `fault_odds`. NaN where the gauge is isolated."""
    twin_mm: Floats
    """A reading from the same place that contradicts this one, or NaN."""

    @property
    def doubt(self) -> Floats:
        """The odds of any fault: infinite if a twin contradicts it, NaN if nothing tests it."""
        return np.where(np.isnan(self.twin_mm), self.odds.sum(0), np.inf)


def examine(held_out: HeldOut) -> Findings:
    """Judge every reading, then again without the suspects, which mislead their neighbours."""
    used = held_out.rows.gauge != LEFT_OUT
    first = _judge(held_out, used)
    doubt = np.nan_to_num(first.doubt)
    bar = max(SUSPECT_ODDS, np.quantile(doubt, 1 - MAX_DISTRUSTED, method="lower"))
    trusted = used.copy()
    trusted[used] = doubt <= bar
    return first if trusted[used].all() else _judge(held_out, trusted)


def _judge(held_out: HeldOut, trusted: Mask) -> Findings:
    rows = held_out.rows
    used = rows.gauge != LEFT_OUT
    unmerged = Gauges.from_rows(replace(rows, gauge=np.where(used, used.cumsum() - 1, LEFT_OUT)))
    expected = held_out.at_readings(trusted)
    odds = fault_odds(unmerged.amount_mm, expected)
    odds[:, _is_isolated(held_out, trusted)[rows.gauge[used]]] = np.nan
    twin_mm = contradicting_mm(unmerged.amount_mm, rows.gauge[used], odds.sum(0))
    return Findings(unmerged.amount_mm, trusted, expected, odds, twin_mm)


def _is_isolated(held_out: HeldOut, trusted: Mask) -> Mask:
    xy_km = held_out.request.gauges.xy_km
    is_trusted = np.isin(np.arange(len(xy_km)), held_out.rows.gauge[trusted])
    distance_km, _ = KDTree(xy_km[is_trusted]).query(xy_km, k=MIN_NEIGHBOURS + 1)
    return (distance_km <= REACH_KM).sum(1) - is_trusted < MIN_NEIGHBOURS
