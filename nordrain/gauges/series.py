"""Long tables of many days, read once and validated a day at a time."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nordrain.errors import InvalidInput, TooLarge
from nordrain.gauges.background import Background
from nordrain.gauges.batches import Batch, named, naming
from nordrain.gauges.dates import row_days
from nordrain.gauges.files import read_table
from nordrain.gauges.joining import join_gauges
from nordrain.gauges.observations import Gauges
from nordrain.gauges.sources import as_table
from nordrain.gauges.table import AMOUNT, BACKGROUND, ELEVATION, Schema
from nordrain.gauges.validation import OnInvalid

MAX_ROWS = 10_000_000


class _LongSchema(Schema):
    def check_rows_to_read(self, count: int) -> None:
        if count > self.max_rows:
            raise TooLarge(f"The table is over the limit of {self.max_rows:,} rows. Split it.")


SERIES_SCHEMA = _LongSchema(
    name="observations",
    required=("lat", "lon", AMOUNT),
    optional=(ELEVATION, "id", "date", BACKGROUND),
    max_rows=MAX_ROWS,
    limit_name="",
)


@dataclass(frozen=True)
class Series:
    batches: tuple[Batch, ...]
    row_dates: tuple[NDArray[np.datetime64], ...]
    """For each batch."""
    on_invalid: OnInvalid
    warnings: tuple[str, ...]
    """What holds for no one day, such as each row whose date cannot be read."""

    @classmethod
    def read(cls, source: Path | pd.DataFrame, *, on_invalid: OnInvalid = "raise") -> "Series":
        """Take a gauge file or a DataFrame with a date column, and optionally `background_mm`."""
        if isinstance(source, Path):
            table = read_table(source, SERIES_SCHEMA)
        else:
            table = as_table(source, SERIES_SCHEMA)
        return cls.of([Batch(table)], on_invalid)

    @classmethod
    def of(cls, batches: Iterable[Batch], on_invalid: OnInvalid) -> "Series":
        kept, row_dates, warnings = [], [], list[str]()
        for batch in batches:
            table = batch.table
            with naming(batch.name):
                dates, problems = row_days(table)
                if problems and on_invalid == "raise":
                    raise table.error(problems)
            left_out = (f"{table.label(row)} is left out: {text}" for row, _, text in problems)
            warnings += [*batch.notes, *(named(batch.name, line) for line in left_out)]
            kept.append(replace(batch, notes=()))  # said once, not every day
            row_dates.append(dates)
        return cls(tuple(kept), tuple(row_dates), on_invalid, tuple(dict.fromkeys(warnings)))

    @property
    def dates(self) -> list[dt.date]:
        dates = np.concatenate(self.row_dates)
        return np.unique(dates[~np.isnat(dates)]).tolist()

    @property
    def credits(self) -> tuple[str, ...]:
        """Those of all the days together."""
        return tuple(dict.fromkeys(credit for batch in self.batches for credit in batch.credits))

    def gauges(self, date: dt.date) -> Gauges:
        """Return a day's gauges, which may be none."""
        return join_gauges(
            {batch.name: batch.gauges(date, self.on_invalid) for batch in self._day(date)}
        )

    def background(self, date: dt.date) -> Background:
        """Return a day's `background_mm`, which may be at no point."""
        tables = [batch.table for batch in self._day(date) if BACKGROUND in batch.table.columns]
        if not tables:
            raise InvalidInput(f"The table has no column {BACKGROUND}. Add it, or use none.")
        if len(tables) > 1:
            raise InvalidInput(f"Several files have a column {BACKGROUND}. Join them into one.")
        rows = tables[0].take(~pd.isna(tables[0].columns[BACKGROUND]))
        if not len(rows):
            return Background(np.empty((0, 2)), np.empty(0))
        # It is validated as an amount, but the user knows the column by its own name.
        rows = replace(rows, columns=rows.columns | {AMOUNT: rows.columns[BACKGROUND]})
        try:
            background = Background.from_table(rows, date=date, on_invalid=self.on_invalid)
        except InvalidInput as error:
            raise InvalidInput(str(error).replace(AMOUNT, BACKGROUND)) from None
        warnings = tuple(line.replace(AMOUNT, BACKGROUND) for line in background.warnings)
        return replace(background, warnings=warnings)

    def _day(self, date: dt.date) -> list[Batch]:
        return [
            replace(batch, table=batch.table.take(dates == np.datetime64(date)))
            for batch, dates in zip(self.batches, self.row_dates, strict=True)
        ]
