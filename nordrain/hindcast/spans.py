"""Which days a hindcast covers."""

import datetime as dt
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nordrain.errors import InvalidInput, TooLarge
from nordrain.gauges.batches import Batch, named
from nordrain.providers.days import EVER, Span

MAX_DAYS = 60_000
"""More likely a mistyped year than a record of 165 years."""


def check_order(start: dt.date | None, end: dt.date | None) -> None:
    if start and end and start > end:
        raise InvalidInput(f"start is {start}, which is after end, {end}. Swap them.")


def choose_span(dates: Sequence[dt.date], start: dt.date | None, end: dt.date | None) -> Span:
    """By default, all the days from the first with readings to the last."""
    if not dates:
        raise InvalidInput("No row has a usable date. Write the dates as YYYY-MM-DD.")
    held, span = Span(min(dates), max(dates)), Span(start or min(dates), end or max(dates))
    if not any(date in span for date in dates):
        raise InvalidInput(f"The readings are from {held}. Give a start and an end within that.")
    if len(span) > MAX_DAYS or span.first not in EVER or span.last not in EVER:
        raise TooLarge(
            f"The days would be {span}, and the limit is {MAX_DAYS:,} days within {EVER}. "
            "Mend any mistyped date, or give a start and an end."
        )
    return span


def possible_dates(
    batch: Batch, dates: NDArray[np.datetime64]
) -> tuple[NDArray[np.datetime64], list[str]]:
    """Leave out the rows whose year is mistyped, or is a database's 9999."""
    wrong = (dates < np.datetime64(EVER.first)) | (dates >= np.datetime64(EVER.last))
    if not wrong.any():
        return dates, []
    table = batch.table.take(wrong)
    lines = (
        f"{table.label(row)} is left out: its date, {date}, is outside {EVER}."
        for row, date in zip(table.rows.tolist(), dates[wrong], strict=True)
    )
    return np.where(wrong, np.datetime64("NaT"), dates), [named(batch.name, each) for each in lines]
