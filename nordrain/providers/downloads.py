"""Several gauge files as one input: the weather services' downloads, and ordinary tables."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import cast

from nordrain.errors import InvalidInput
from nordrain.gauges.batches import Batch, named, naming
from nordrain.gauges.dates import as_date, bad_date, choose_day, held_days
from nordrain.gauges.joining import join_gauges
from nordrain.gauges.observations import Gauges, gauge_schema
from nordrain.gauges.series import SERIES_SCHEMA, Series
from nordrain.gauges.table import DEFAULT_LIMITS, MAX_FAULTS_IN_MESSAGE
from nordrain.gauges.validation import OnInvalid
from nordrain.limits import Limits
from nordrain.providers.collecting import Source, StationsSource, collect, no_readings
from nordrain.providers.days import EVER, Span

Sources = Source | Iterable[Source]


def read_downloads(
    sources: Sources,
    *,
    stations: StationsSource | None = None,
    date: dt.date | str | None = None,
    on_invalid: OnInvalid = "raise",
    limits: Limits = DEFAULT_LIMITS,
    allow_empty: bool = False,
) -> Gauges:
    """Read one day from files as SMHI, FMI, Frost and Seklima deliver them, and from tables.

    Each source is a path, bytes, or a name and bytes. `stations` places the readings that have no
    coordinates. `date` is the date on which the day ends, and is needed if the files hold several.
    Other options are as in `Gauges.from_table`. Raises InvalidInput or TooLarge.
    """
    files, date = _listed(sources), as_date(date)
    schema = gauge_schema(limits, date)
    collection = collect(files, stations, schema, Span(date, date) if date else EVER)
    batches, warnings = collection.batches, list(collection.warnings)
    days = [_days(batch, date) for batch in batches]
    if date and not any(date in held for held in days) and any(not len(b.table) for b in batches):
        # The downloads' other days were skipped, and the refusal should name them.
        whole = collect(files, stations, schema, EVER).batches
        _choose_day(whole, [_days(batch, date) for batch in whole], date)
    date = _choose_day(batches, days, date)

    parts = {}
    for batch, held in zip(batches, days, strict=True):
        if held and date not in held:
            warnings.append(named(batch.name, no_readings(date)))
        else:
            parts[batch.name] = batch.gauges(date, on_invalid, limits)
    gauges = join_gauges(parts, limits=limits)
    gauges = replace(gauges, warnings=(*warnings, *gauges.warnings))
    if not len(gauges) and not allow_empty:
        _refuse_empty(batches, gauges, date, on_invalid)
    return gauges


def read_download_series(
    sources: Sources,
    *,
    stations: StationsSource | None = None,
    span: Span = EVER,
    on_invalid: OnInvalid = "raise",
) -> Series:
    """Read many days from the same files as `read_downloads`. Every table needs a date column.

    `span` saves reading the providers' other days. Tables keep all of theirs.
    """
    collection = collect(_listed(sources), stations, SERIES_SCHEMA, span)
    series = Series.of(collection.batches, on_invalid)
    return replace(series, warnings=(*collection.warnings, *series.warnings))


def _listed(sources: Sources) -> list[Source]:
    match sources:
        case bytes() | str() | Path():
            return [sources]
        case tuple((str(name), bytes(content))):  # an upload's name must never be taken for a path
            return [(name, content)]
        case _:
            return list(cast("Iterable[Source]", sources))


def _days(batch: Batch, date: dt.date | None) -> set[dt.date]:
    with naming(batch.name):
        return held_days(batch.table, date)


def _choose_day(
    batches: list[Batch], days: list[set[dt.date]], date: dt.date | None
) -> dt.date | None:
    try:
        return choose_day(set().union(*days), date)
    except InvalidInput as error:
        notes = (note for batch in batches for note in batch.notes)
        raise bad_date(" ".join([str(error), *notes])) from None


def _refuse_empty(
    batches: list[Batch], gauges: Gauges, date: dt.date | None, on_invalid: OnInvalid
) -> None:
    if len(batches) == 1 and len(batches[0].table):  # a lone table's refusal names its faults
        with naming(batches[0].name):
            Gauges.from_table(batches[0].table, date=date, on_invalid=on_invalid)
    headline = "No usable gauge: the files have no row with a position and an amount."
    raise InvalidInput("\n".join([headline, *gauges.warnings[:MAX_FAULTS_IN_MESSAGE]]))
