"""Answers from the worker's stored days: a whole day, or one place over many."""

import datetime as dt
from contextlib import closing
from typing import Literal, Unpack

import numpy as np
import xarray as xr

from ingest.archive.errors import DamagedDay, NoSuchDay
from ingest.archive.store import DayStore
from nordrain.errors import Fault, InvalidInput
from nordrain.geography.projection import Floats, project_km
from nordrain.options import Options
from nordrain.providers.days import Span
from nordrain.stored.coverage import OUTSIDE
from nordrain.stored.day import StoredDay
from nordrain.stored.fields import STORED_FIELDS, Choices
from nordrain.stored.series import Sample, to_series
from nordrain.stored.summary import Summary

Day = dt.date | Literal["latest"]
NONE_YET = "No day is stored yet. `nordrain worker` makes them."


def find_date(maps: DayStore, day: Day) -> dt.date:
    """Raises NoSuchDay if there is no latest day."""
    if date := max(maps.dates(), default=None) if day == "latest" else day:
        return date
    raise NoSuchDay(NONE_YET)


def read_day(maps: DayStore, day: Day = "latest") -> StoredDay:
    """Load a day of `analysis_days`. Raises NoSuchDay."""
    with maps.read(find_date(maps, day)) as stored:
        return StoredDay.of(stored)


def read_summary(maps: DayStore, date: dt.date) -> Summary:
    """Say what a day is, and read none of its map. Raises NoSuchDay."""
    with closing(maps.open(date)) as snapshot:
        return Summary.of(snapshot.attributes())


def read_series(
    maps: DayStore,
    *,
    lat: float,
    lon: float,
    start: dt.date,
    end: dt.date,
    **choices: Unpack[Choices],
) -> xr.Dataset:
    """Return one place's days from `start` to `end`, both included. A day not stored is NaN.

    Raises NoSuchDay if none is stored, and NotCovered if none has a value at the place.
    """
    if start > end:
        message = f"start is {start}, which is after the end, {end}. Exchange them."
        raise InvalidInput(message, [Fault(message, "start")])
    options, span, xy_km = Options(**choices), Span(start, end), project_km(lat, lon)
    samples, damage = {}, {}
    for date in span:
        try:
            samples[date] = _sample(maps, date, xy_km)
        except NoSuchDay:
            continue
        except DamagedDay as error:
            damage[date] = error
    if not samples:
        raise next(iter(damage.values()), NoSuchDay(f"No day of {span} is stored."))
    return to_series(samples, damage.keys(), span, lat, lon, options)


def _sample(maps: DayStore, date: dt.date, xy_km: Floats) -> Sample:
    """Read one tile of each parameter, and spare the cost of opening a dataset."""
    with closing(maps.open(date)) as snapshot:
        summary = Summary.of(snapshot.attributes())
        if (cell := summary.coverage.locate(*xy_km)) == OUTSIDE:
            return Sample(summary, np.full(len(STORED_FIELDS), np.nan, np.float32))
        row, column = divmod(int(cell), summary.coverage.shape[1])
        return Sample(
            summary, np.array([snapshot.array(name)[row, column] for name in STORED_FIELDS])
        )
