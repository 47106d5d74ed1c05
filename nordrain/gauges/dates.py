"""The date column: reading it, and picking one day's rows."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nordrain.errors import Fault, InvalidInput
from nordrain.gauges.date_texts import as_text, as_texts, is_time_of_day, readings
from nordrain.gauges.table import Cells, Problem, Table, as_cells, show

# Reading a date is slow, and no honest table holds more (hourly stamps for ten years).
MAX_DISTINCT_DATES = 100_000


def pick_day(table: Table, date: dt.date | None) -> tuple[Table, dt.date | None]:
    """Return the rows of `date`, or of the table's only date, and that date.

    A row whose date cannot be read stays, with a problem: it may belong to the day.
    """
    date = as_date(date)
    field, texts, days = _read_column(table, date)
    if not days:
        return table, date
    distinct = {day for day in days.values() if day is not None}
    date = choose_day(distinct, date)

    undated = np.array([days.get(text) is None for text in texts])
    table = replace(table, problems=[*table.problems, *_undated_problems(table, field, undated)])
    if len(distinct) > 1:
        table = table.take(undated | np.array([days.get(text) == date for text in texts]))
    return table, date


def held_days(table: Table, date: dt.date | None) -> set[dt.date]:
    """Return the dates among which `pick_day` would pick: none if the table is undated."""
    return {day for day in _read_column(table, date)[2].values() if day is not None}


def _read_column(
    table: Table, date: dt.date | None
) -> tuple[str, list[str], dict[str, dt.date | None]]:
    """Return the field that dates the rows, its cells, and the date that each one stands for."""
    field = "date" if "date" in table.columns else "time"
    texts = as_texts(table.columns[field]) if field in table.columns else []
    distinct = set(texts) - {""}
    if field == "time" and all(map(is_time_of_day, distinct)):
        return field, texts, {}
    return field, texts, _read_days(distinct, date)


def row_days(table: Table) -> tuple[NDArray[np.datetime64], list[Problem]]:
    """Return each row's date, NaT where it cannot be read, and what is wrong with those rows."""
    field = "date" if "date" in table.columns else "time"
    if field not in table.columns:
        raise bad_date("The table has no date column. Add one, named date, as YYYY-MM-DD.")
    dates = cell_days(table.columns[field])
    return dates, _undated_problems(table, field, np.isnat(dates))


def cell_days(cells: Cells, date: dt.date | None = None) -> NDArray[np.datetime64]:
    """Return each cell's date, or NaT. `date` may settle whether days or months come first."""
    codes, texts = pd.factorize(as_cells(as_texts(cells)))
    days = _read_days(set(texts) - {""}, date)
    return np.array([days.get(text) for text in texts], "datetime64[D]")[codes]


def _undated_problems(table: Table, field: str, undated: NDArray[np.bool_]) -> list[Problem]:
    return [
        table.problem(index, field, "so its day is unknown. Write it as YYYY-MM-DD.")
        for index in np.flatnonzero(undated & ~pd.isna(table.columns["lat"]))  # not footnotes
    ]


def check_daily(table: Table, lat: Cells, lon: Cells) -> None:
    """Refuse several times of day at one place, which would be averaged as if repeated."""
    stamps = [as_texts(table.columns[name]) for name in ("date", "time") if name in table.columns]
    if all(len(set(texts)) == 1 for texts in stamps):
        return
    first_stamps: dict[object, object] = {}
    for index, (*stamp, north, east) in enumerate(zip(*stamps, lat, lon, strict=True)):
        if first_stamps.setdefault((north, east), stamp) != stamp:
            field = "time" if "time" in table.columns else "date"
            reason = (
                "and an earlier row has another time at the same place. "
                "Sum each gauge's readings from 06 UTC to 06 UTC into one row."
            )
            raise table.error([table.problem(index, field, reason)])


def bad_date(message: str) -> InvalidInput:
    return InvalidInput(message, [Fault(message, "date")])


def as_date(date: object) -> dt.date | None:
    """Read a caller's `date` option, by the rules for a table's cells."""
    if date is None:
        return None
    day_first, month_first = readings(as_text(date))
    if day_first is None or day_first != month_first:
        raise bad_date(f"date is {show(date)}, not a date. Write it as YYYY-MM-DD.")
    return day_first


def _read_days(texts: set[str], date: dt.date | None) -> dict[str, dt.date | None]:
    if len(texts) > MAX_DISTINCT_DATES:
        raise bad_date(f"The table has over {MAX_DISTINCT_DATES:,} dates. Send only one day.")
    options = {text: readings(text) for text in sorted(texts)}
    day_first = {text: both[0] for text, both in options.items()}
    month_first = {text: both[1] for text, both in options.items()}
    if day_first == month_first:
        return day_first

    # 13/01/2025 settles the order for the whole column; so does `date` for a table of one day.
    readable = [text for text, both in options.items() if any(both)]
    orders = [days for days in (day_first, month_first) if all(days[text] for text in readable)]
    if len(orders) == 2:
        orders = [days for days in orders if {days[text] for text in readable} == {date}]
    if len(orders) == 1:
        return orders[0]
    example = next(text for text, both in options.items() if both[0] != both[1])
    raise bad_date(
        f"The table does not show whether dates such as {show(example)} have the day or the "
        "month first. Write them as YYYY-MM-DD."
    )


def choose_day(days: set[dt.date], date: dt.date | None) -> dt.date | None:
    """Return `date` if it is among a table's days, or else the table's only day."""
    if not days:
        return date
    distinct = sorted(days)
    held = f"only {distinct[0]}"
    if len(distinct) > 1:
        held = f"{len(distinct):,} dates, from {distinct[0]} to {distinct[-1]}"
        if date is None:
            raise bad_date(f"The table holds {held}. Pick one with `date`.")
    if date is not None and date not in distinct:
        raise bad_date(f"date is {date}, but the table holds {held}. Pick a date that it has.")
    return date or distinct[0]
