"""The span of time that each step covers. Few files state it, so this weighs what they do show."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import xarray as xr

from nordrain.backgrounds.refusals import invalid, quoted
from nordrain.backgrounds.steps import Steps
from nordrain.backgrounds.times import DAY, HOUR, Minutes, TimeAxis
from nordrain.backgrounds.variables import attribute, description

STATE_IT = "state each step's period by time bounds, or in the long_name, as in '24 h sum'"
NOISE_SHARE = 0.02
"""Amounts fall about as much as they rise. A running total falls by far less than this share."""
UNKNOWN_START = -(2**40)

_LENGTH = re.compile(r"(?<![\d.])([1-9]\d?)[ _-]?(?:h|hrs?|hours?|hourly)(?![a-z])|(hourly|daily)")
_RUNNING = re.compile(r"_acc\b|running total|(accumulated|cumulative).* (since|from)")
_PERHAPS_RUNNING = re.compile(r"accum|cumulative")
_WINDOW_END = re.compile(r"(window|period)_end")


@dataclass(frozen=True)
class Spans:
    starts: Minutes
    ends: Minutes
    reading: str
    """Completes "Its steps were read as"."""


@dataclass(frozen=True)
class Changes:
    """How the values change from each step of the day to the next, summed over the cells."""

    rises_mm: np.ndarray
    falls_mm: np.ndarray
    deepest_fall_mm: np.ndarray
    after_midnight: np.ndarray

    @classmethod
    def of(cls, steps: Steps, stamps: Minutes, end: int) -> "Changes":
        inside = np.flatnonzero((stamps >= end - DAY) & (stamps <= end))
        inside = inside[stamps[inside].argsort()]
        sums = []
        for before, after in pairwise(steps.read(inside.tolist())):
            change = np.nan_to_num(after - before, posinf=0, neginf=0)
            fall = -change.clip(max=0)
            sums.append((change.clip(min=0).sum(dtype=float), fall.sum(dtype=float), fall.max()))
        rises_mm, falls_mm, deepest_mm = np.reshape(sums, (-1, 3)).T
        return cls(rises_mm, falls_mm, deepest_mm, np.diff(_midnight_before(stamps[inside])) > 0)

    @property
    def only_rise(self) -> bool:
        return bool(self.falls_mm.sum() < NOISE_SHARE * self.rises_mm.sum())

    @property
    def fall_only_at_midnight(self) -> bool:
        within = ~self.after_midnight
        restart_mm, noise_mm = self.falls_mm[~within].sum(), self.falls_mm[within].sum()
        signal_mm = restart_mm + self.rises_mm[within].sum()
        # A dry run's totals are all noise, so the restart must stand out from that too.
        return bool(within.any() and noise_mm < min(restart_mm, NOISE_SHARE * signal_mm))


def stated_spans(dataset: xr.Dataset, steps: Steps, time: TimeAxis) -> Spans | None:
    """Return the spans, if they can be told without looking at the values."""
    if time.bounds is not None:
        return Spans(time.bounds[:, 0], time.bounds[:, 1], "covering their time bounds")
    words, gaps = description(steps.variable), np.diff(np.sort(time.stamps))
    if steps.unit.per_s:
        length = gaps.min() if len(gaps) else max(steps.unit.per_s // 60, HOUR)
        return _even(time, length, "mean rates over")
    if _RUNNING.search(words):
        return None
    if stated := _LENGTH.search(words):
        return _even(time, {"hourly": HOUR, "daily": DAY}.get(stated[2]) or int(stated[1]) * HOUR)
    if _WINDOW_END.fullmatch(time.name):
        if len(set(gaps)) == 1 and gaps[0] < DAY:
            raise invalid(f"The windows of {quoted(time.name)} may overlap or not: {STATE_IT}.")
        return _assumed_days(time)
    if "MET Nordic" in attribute(dataset, "title") and not _says_sum(steps.variable):
        return _even(time, HOUR)
    is_hourly = _is_ecmwf(steps) and not _says_sum(steps.variable)
    if not len(gaps) and not is_hourly and not _PERHAPS_RUNNING.search(words):
        return _assumed_days(time)
    return None


def inferred_spans(steps: Steps, time: TimeAxis, end: int) -> Spans:
    """Tell amounts from running totals by how the values behave in the day that ends at `end`."""
    words, name = description(steps.variable), quoted(steps.variable.name)
    changes = Changes.of(steps, time.stamps, end)
    is_ecmwf = _is_ecmwf(steps)
    must_run = bool(_RUNNING.search(words)) or (is_ecmwf and time.issued is not None)
    may_run = must_run or bool(_PERHAPS_RUNNING.search(words))
    falls = changes.deepest_fall_mm > steps.rounding_mm

    if may_run and not falls.any():
        start = UNKNOWN_START if time.issued is None else time.issued
        return Spans(np.full_like(time.stamps, start), time.stamps, "a running total")
    if (may_run or is_ecmwf) and changes.fall_only_at_midnight:
        reading = "totals that restart at 00 UTC, as in ERA5-Land"
        return Spans(_midnight_before(time.stamps), time.stamps, reading)
    if must_run or (may_run and falls.mean() <= 0.5):
        raise invalid(
            f"{name} is described as a running total, but falls by up to "
            f"{changes.deepest_fall_mm.max():.3g} mm. Give one forecast run, or {STATE_IT}."
        )
    if changes.only_rise and len(changes.rises_mm) > 1 and not _says_sum(steps.variable):
        raise invalid(
            f"{name} never falls during the day, so it may be a running total or each step's "
            "amount. For a running total, put 'accumulated' in its long_name. For amounts, set "
            "its cell_methods to 'time: sum'."
        )
    # ERA5's amounts are of one hour, even where only some of the hours were downloaded.
    if (is_ecmwf and not _says_sum(steps.variable)) or len(time.stamps) == 1:
        return _even(time, HOUR)
    return _even(time, np.diff(np.sort(time.stamps)).min())


def _even(time: TimeAxis, length: int, what: str = "amounts of") -> Spans:
    reading = f"{what} the {length / HOUR:.3g} h before each time"
    return Spans(time.stamps - length, time.stamps, reading)


def _assumed_days(time: TimeAxis) -> Spans:
    reading = "sums of the 24 h before each time (assumed: the file does not give their length)"
    return Spans(time.stamps - DAY, time.stamps, reading)


def _midnight_before(stamps: Minutes) -> Minutes:
    """The step at 00 UTC closes the day before."""
    return (stamps - 1) // DAY * DAY


def _is_ecmwf(steps: Steps) -> bool:
    return steps.variable.name == "tp" and steps.unit.millimetres == 1000


def _says_sum(variable: xr.DataArray) -> bool:
    return "time: sum" in attribute(variable, "cell_methods")
