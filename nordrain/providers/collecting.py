"""From a caller's files, of any layout, to batches of rows with coordinates and end dates."""

import datetime as dt
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

import numpy as np
import pandas as pd

from nordrain.errors import InvalidInput, TooLarge
from nordrain.gauges.batches import Batch, named, naming
from nordrain.gauges.files import FileSource, open_file
from nordrain.gauges.sources import as_table
from nordrain.gauges.table import AMOUNT, ELEVATION, MAX_ROWS_OF_ALL_DATES, Schema, Table, as_cells
from nordrain.providers import PROVIDERS
from nordrain.providers.days import EVER, Span
from nordrain.providers.layouts import Download, is_seklima, parse_file
from nordrain.providers.reading import Reading
from nordrain.providers.stations import STATIONS_SCHEMA, Listing, Stations, from_frost, from_table

MAX_FILES = 5_000

Source = FileSource | tuple[str, bytes]
"""A file's path or bytes, or its name and bytes."""
StationsSource = FileSource | pd.DataFrame | list[dict[str, object]]


@dataclass(frozen=True)
class Collection:
    batches: list[Batch]
    warnings: list[str]
    """Of the files themselves."""


def collect(
    sources: Sequence[Source], stations: StationsSource | None, schema: Schema, span: Span
) -> Collection:
    """Read every file. Of the providers' downloads, only the days of `span` are kept."""
    date = span.first if len(span) == 1 else None
    lenient = replace(schema, optional=(*schema.optional, "name"), may_lack=("lat", "lon"))
    listings = read_stations(stations)
    batches, warnings, rows_read = [], list[str](), 0
    pools: dict[str, list[Reading]] = defaultdict(list)
    for name, source in _name(sources).items():
        with naming(name):
            parsed = parse_file(open_file(source), lenient, span)
        if isinstance(parsed, Table):
            batches.append(_table_batch(parsed, name))
            rows_read += len(parsed)
        elif isinstance(parsed, Download):
            kept = [each for each in parsed.readings if each.date and each.date in span]
            pools[parsed.provider] += kept
            warnings += [named(name, line) for line in _gaps(parsed.readings, kept, span)]
            rows_read += len(kept)
        else:
            listings += from_frost(parsed)
        if rows_read > (limit := max(schema.max_rows, MAX_ROWS_OF_ALL_DATES)):
            raise TooLarge(f"The files are over the limit of {limit:,} rows together. Send fewer.")
    if not batches and not pools:
        raise InvalidInput("There is no file with readings. Give one, beside any list of stations.")

    for provider, readings in pools.items():
        batches.append(_provider_batch(provider, readings, {each.name for each in batches}))
    known = Stations(listings)
    return Collection([_placed(batch, known, date) for batch in batches], warnings)


def _name(sources: Sequence[Source]) -> dict[str, FileSource]:
    """Give each file a name of its own, unless it is the only one."""
    if len(sources) > MAX_FILES:
        raise TooLarge(f"{len(sources):,} files are too many: the limit is {MAX_FILES:,}.")
    files: dict[str, FileSource] = {}
    for number, source in enumerate(sources, start=1):
        if isinstance(source, tuple):
            name, source = source
        else:
            name = Path(source).name if isinstance(source, str | Path) else ""
        name = "".join(filter(str.isprintable, name[:100])) or f"file {number}"
        files[unique_name(name, files) if len(sources) > 1 else ""] = source
    return files


def read_stations(source: StationsSource | None) -> list[Listing]:
    if source is None:
        return []
    with naming("In the stations"):
        if isinstance(source, pd.DataFrame | list):
            return from_table(as_table(source, STATIONS_SCHEMA))
        parsed = parse_file(open_file(source), STATIONS_SCHEMA, EVER)
        if isinstance(parsed, Download):
            raise InvalidInput("The file holds readings. Give it among the other downloads.")
        return from_table(parsed) if isinstance(parsed, Table) else from_frost(parsed)


def _gaps(readings: list[Reading], kept: list[Reading], span: Span) -> Iterable[str]:
    if broken := sum(reading.date is None for reading in readings):
        yield f"Rows without a readable station or date are left out: {broken:,}."
    if not kept:
        yield no_readings(span)


def no_readings(days: Span | dt.date | None) -> str:
    return "The file has no readings" + ("." if days == EVER else f" for {days}.")


def _table_batch(table: Table, name: str) -> Batch:
    if not is_seklima(table):
        return Batch(table, name)
    # Its last line is the licence, which the credit stands for.
    stamps = table.columns.get("time", table.columns[AMOUNT])
    data = table.take(~(pd.isna(stamps) & pd.isna(table.columns[AMOUNT])))
    return Batch(data, name, (PROVIDERS["frost"].credit,))


def _provider_batch(name: str, readings: list[Reading], taken: Container[str]) -> Batch:
    """Pool a provider's files, since SMHI has one for each station, and they may overlap."""
    provider = PROVIDERS[name]
    measured = {(each.station, each.date) for each in readings if each.amount_mm is not None}
    distinct = {
        (each.station, each.date, each.amount_mm): each
        for each in readings
        if each.amount_mm is not None or (each.station, each.date) not in measured
    }
    notes = (
        f"{provider.title} names a day by its start, so its dates are moved one day on: "
        "here a day is named by the date on which it ends, at 06 UTC.",
    )
    return Batch(
        _readings_table(list(distinct.values())),
        unique_name(provider.title, taken),
        (provider.credit,),
        notes if provider.names_day_by_start else (),
    )


def _readings_table(readings: list[Reading]) -> Table:
    dates = {each.date: each.date for each in readings}  # shared cells are read only once
    columns = {
        "id": as_cells([each.station for each in readings]),
        "date": as_cells([dates[each.date] for each in readings]),
        AMOUNT: as_cells([each.amount_mm for each in readings]),
    }
    if not readings or any(each.position for each in readings):
        for field in ("lat", "lon", ELEVATION):
            columns[field] = as_cells([getattr(each.position, field, None) for each in readings])
    faults = {row: f"{each.fault}." for row, each in enumerate(readings) if each.fault}
    return Table(columns, np.arange(len(readings)), "a reading", why_missing=faults)


def _placed(batch: Batch, stations: Stations, date: dt.date | None) -> Batch:
    with naming(batch.name):
        return replace(batch, table=stations.place(batch.table, date))


def unique_name(name: str, taken: Container[str]) -> str:
    numbered = (f"{name} ({number})" for number in count(2))
    return next(each for each in chain([name], numbered) if each not in taken)
