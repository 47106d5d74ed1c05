"""The readings of many days, which a hindcast takes one day at a time."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nordrain.errors import InvalidInput
from nordrain.gauges import Background, Gauges
from nordrain.gauges.batches import Batch, naming
from nordrain.gauges.dates import cell_days, row_days
from nordrain.gauges.series import Series
from nordrain.gauges.table import BACKGROUND
from nordrain.hindcast.long_tables import MAX_ROWS, Coded, read_long
from nordrain.hindcast.spans import check_order, choose_span, possible_dates
from nordrain.providers.collecting import Source, StationsSource, read_stations, unique_name
from nordrain.providers.days import EVER, Span
from nordrain.providers.downloads import read_download_series
from nordrain.providers.stations import Stations
from nordrain.request import NO_GAUGES

DatesName = Literal["end", "start"]


class Day(NamedTuple):
    date: dt.date
    gauges: Gauges = NO_GAUGES
    background: Background | None = None


class Record(Protocol):
    @property
    def span(self) -> Span: ...

    @property
    def warnings(self) -> Sequence[str]:
        """What holds for no one day."""

    def day(self, date: dt.date) -> Day:
        """Return the day's usable readings, which may be none."""


class _ByDay:
    """One file's rows, with an index that finds a day without a pass over the others."""

    def __init__(self, batch: Batch, ends: NDArray[np.datetime64], stations: Stations) -> None:
        self.batch, self._stations = batch, stations
        self._order = np.argsort(ends, kind="stable")
        dates, counts = np.unique(ends, return_counts=True)
        self.rows = {
            date: slice(stop - count, stop)
            for date, count, stop in zip(dates.tolist(), counts, counts.cumsum(), strict=True)
            if date is not None
        }

    def on(self, date: dt.date) -> Batch:
        table = self.batch.table.take(self._order[self.rows[date]])  # type: ignore[arg-type]
        # The dates as written stay, as times, so that hourly rows are still found out.
        stamps = table.columns["time" if "time" in table.columns else "date"]
        dates = {"date": np.full(len(table), date, object), "time": stamps}
        with naming(self.batch.name):
            table = self._stations.place(replace(table, columns=table.columns | dates), date)
        return replace(self.batch, table=table)


@dataclass(frozen=True)
class _Files:
    files: list[_ByDay]
    span: Span
    warnings: tuple[str, ...]
    with_background: bool

    def day(self, date: dt.date) -> Day:
        batches = tuple(file.on(date) for file in self.files if date in file.rows)
        if not batches:
            return Day(date)
        dates = tuple(np.full(len(batch.table), date, "datetime64[D]") for batch in batches)
        series = Series(batches, dates, "drop", ())
        with_background = self.with_background and any(map(_has_background, batches))
        return Day(date, series.gauges(date), series.background(date) if with_background else None)


def read_record(
    *sources: Source | pd.DataFrame,
    stations: StationsSource | None = None,
    dates_name: DatesName = "end",
    start: dt.date | None = None,
    end: dt.date | None = None,
    with_background: bool = False,
    max_rows: int = MAX_ROWS,
) -> Record:
    """Read long tables (text, .xlsx, Parquet or DataFrames) and the providers' downloads.

    `dates_name` says whether a table's dates are those on which its days end, at 06 UTC, or
    start. The downloads say so themselves, and `start` and `end` always name days by their end.
    `with_background` uses a column `background_mm`. Raises InvalidInput or TooLarge.
    """
    if dates_name not in ("end", "start"):
        raise InvalidInput(f'dates_name is {dates_name!r:.40}. Give "end" or "start".')
    check_order(start, end)
    wanted = Span(start or EVER.first, end or EVER.last)
    files: dict[str, _ByDay] = {}
    warnings: list[str] = []
    for series, places in _read(sources, stations, wanted, max_rows):
        warnings += series.warnings
        for batch, dates in zip(series.batches, series.row_dates, strict=True):
            dates, left_out = possible_dates(batch, dates)
            warnings += left_out
            if dates_name == "start" and not batch.credits:  # only downloads have credits
                dates = dates + np.timedelta64(1, "D")
            name = unique_name(batch.name, files)
            files[name] = _ByDay(replace(batch, name=name), dates, places)
    if with_background and not any(_has_background(file.batch) for file in files.values()):
        raise InvalidInput(f"The table has no column {BACKGROUND}. Add it, or use no background.")
    held = [date for file in files.values() for date in file.rows]
    if not held and wanted != EVER:  # a download's other days were never read
        raise InvalidInput(f"No reading is dated {wanted}. Check start and end, or leave them out.")
    return _Files(
        list(files.values()), choose_span(held, start, end), tuple(warnings), with_background
    )


def _read(
    sources: Sequence[Source | pd.DataFrame],
    stations: StationsSource | None,
    wanted: Span,
    max_rows: int,
) -> Iterator[tuple[Series, Stations]]:
    """Yield each long table, then all other files together, with what is to place their rows."""
    others = []
    known = Stations(read_stations(stations))
    for source in sources:
        name, content = source if isinstance(source, tuple) else ("a table", source)
        if isinstance(content, str | Path):
            name, content = Path(content).name, Path(content)
        name = name if len(sources) > 1 else ""
        with naming(name):
            table = read_long(content, max_rows)
        if table is None:
            others.append(cast("Source", source))
        else:
            max_rows -= len(table)
            yield _long_series(Batch(table, name), known), known
    if others or not sources:
        series = read_download_series(others, stations=stations, span=wanted, on_invalid="drop")
        yield series, Stations([])


def _long_series(batch: Batch, stations: Stations) -> Series:
    table = batch.table
    with naming(batch.name):
        no_rows = table.take(np.zeros(len(table), bool))
        row_days(stations.place(no_rows, None))  # refuses a lack of columns
        stamps = cast("Coded", table.columns.get("date", table.columns.get("time")))
        dates = cell_days(stamps.cells)[stamps.codes]
        unknown = np.isnat(dates)
        undated = stations.place(table.take(unknown & ~unknown.all()), None)
    listed = Series.of([replace(batch, table=undated)], "drop")
    return Series((batch,), (dates,), "drop", listed.warnings)


def _has_background(batch: Batch) -> bool:
    return BACKGROUND in batch.table.columns
