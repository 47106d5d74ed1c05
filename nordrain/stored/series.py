"""One place, over a run of stored days."""

import datetime as dt
from collections.abc import Mapping, Set
from dataclasses import dataclass

import numpy as np
import xarray as xr

from nordrain.options import Options
from nordrain.providers.days import DAY, Span, end_of
from nordrain.stored.fields import STORED_FIELDS, Values, as_dataset, derive_masked, for_points
from nordrain.stored.summary import Summary


@dataclass(frozen=True)
class Sample:
    """One day at the place."""

    summary: Summary
    parameters: Values
    """NaN if the day's map has no value there."""


def to_series(
    samples: Mapping[dt.date, Sample],
    unreadable: Set[dt.date],
    span: Span,
    lat: float,
    lon: float,
    options: Options,
) -> xr.Dataset:
    """Lay at least one sample along `time`. A day without a value is NaN, and has no model."""
    known = {date: each for date, each in samples.items() if not np.isnan(each.parameters[0])}
    if not known:
        raise samples[max(samples)].summary.coverage.refusal(lat, lon)
    parameters = np.full((len(STORED_FIELDS), len(span)), np.nan, np.float32)
    models = np.full(len(span), None)
    for date, sample in known.items():
        index = (date - span.first).days
        parameters[:, index], models[index] = sample.parameters, sample.summary.attrs["model"]

    attrs = [sample.summary.attrs for sample in known.values()]
    notes = {
        "Missing, since no map is stored": set(span) - samples.keys() - unreadable,
        "Missing, since the map cannot be read": unreadable,
        "Missing, since the map does not cover the place": samples.keys() - known.keys(),
        "Provisional": {date for date, sample in known.items() if not sample.summary.final},
    }
    options = for_points(options)
    dataset = as_dataset(derive_masked(parameters, options), ("time",), options)
    dataset.attrs.update(
        model=", ".join(dict.fromkeys(each["model"] for each in attrs)),
        quantity=attrs[-1]["quantity"],
        credits=list(dict.fromkeys(credit for each in attrs for credit in each["credits"])),
        warnings=[f"{note}: {_runs(dates)}." for note, dates in notes.items() if dates],
        seed=0,
        period_start=f"{end_of(span.first - DAY):%Y-%m-%dT%H:%M:%SZ}",
        period_end=f"{end_of(span.last):%Y-%m-%dT%H:%M:%SZ}",
    )
    ends = np.array([end_of(date).replace(tzinfo=None) for date in span], "datetime64[s]")
    return dataset.assign_coords(time=ends, model=("time", models), lat=lat, lon=lon)


def _runs(dates: Set[dt.date]) -> str:
    firsts = sorted(date for date in dates if date - DAY not in dates)
    lasts = sorted(date for date in dates if date + DAY not in dates)
    return ", ".join(str(Span(first, last)) for first, last in zip(firsts, lasts, strict=True))
