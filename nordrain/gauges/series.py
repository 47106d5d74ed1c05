"""A long table of many days, read once and validated a day at a time."""

import datetime as dt
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nordrain.errors import InvalidInput, TooLarge
from nordrain.gauges.background import Background
from nordrain.gauges.dates import row_days
from nordrain.gauges.files import read_table
from nordrain.gauges.observations import Gauges
from nordrain.gauges.sources import as_table
from nordrain.gauges.table import AMOUNT, BACKGROUND, ELEVATION, Schema, Table
from nordrain.gauges.validation import OnInvalid

MAX_ROWS = 10_000_000


class _LongSchema(Schema):
    def check_rows_to_read(self, count: int) -> None:
        if count > self.max_rows:
            raise TooLarge(f"The table is over the limit of {self.max_rows:,} rows. Split it.")


_SCHEMA = _LongSchema(
    name="observations",
    required=("lat", "lon", AMOUNT),
    optional=(ELEVATION, "id", "date", BACKGROUND),
    max_rows=MAX_ROWS,
    limit_name="",
)


@dataclass(frozen=True)
class Series:
    table: Table
    row_dates: NDArray[np.datetime64]
    on_invalid: OnInvalid
    warnings: tuple[str, ...]
    """One line for each row that was left out because its date cannot be read."""

    @classmethod
    def read(cls, source: Path | pd.DataFrame, *, on_invalid: OnInvalid = "raise") -> "Series":
        """Take a gauge file or a DataFrame with a date column, and optionally `background_mm`."""
        if isinstance(source, Path):
            table = read_table(source, _SCHEMA)
        else:
            table = as_table(source, _SCHEMA)
        dates, problems = row_days(table)
        if problems and on_invalid == "raise":
            raise table.error(problems)
        warnings = (f"{table.label(row)} is left out: {text}" for row, _, text in problems)
        return cls(table, dates, on_invalid, tuple(warnings))

    @property
    def dates(self) -> list[dt.date]:
        return np.unique(self.row_dates[~np.isnat(self.row_dates)]).tolist()

    def gauges(self, date: dt.date) -> Gauges:
        """Return a day's gauges, which may be none."""
        rows = self._rows(date)
        return Gauges.from_table(rows, date=date, on_invalid=self.on_invalid, allow_empty=True)

    def background(self, date: dt.date) -> Background:
        """Return a day's `background_mm`, which may be at no point."""
        if BACKGROUND not in self.table.columns:
            raise InvalidInput(f"The table has no column {BACKGROUND}. Add it, or use none.")
        rows = self._rows(date)
        rows = rows.take(~pd.isna(rows.columns[BACKGROUND]))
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

    def _rows(self, date: dt.date) -> Table:
        return self.table.take(self.row_dates == np.datetime64(date))
