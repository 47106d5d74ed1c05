"""Dates that stand in three columns, or under a header that says nothing known."""

import re
from collections.abc import Sequence
from dataclasses import replace

from nordrain.gauges.date_texts import as_text, as_texts, readings
from nordrain.gauges.dates import bad_date
from nordrain.gauges.spellings import OF_THE_GAUGE, words_of
from nordrain.gauges.table import Schema, Table, as_cells, show

_PARTS = ("day", "month", "year")
_UNKNOWN = "unknown "


def unknown_dates(
    headers: Sequence[str], first_row: Sequence[object], positions: dict[str, int], schema: Schema
) -> dict[str, int]:
    """Find the ignored columns that hold dates in an undated table, for `with_dates` to check."""
    if "date" not in schema.fields or positions.keys() & {"date", "day"}:
        return {}
    dated = [
        at for at, cell in enumerate(first_row[: len(headers)]) if any(readings(as_text(cell)))
    ]
    if positions.get("time") in dated:
        return {}
    return {
        _UNKNOWN + show(headers[at]): at
        for at in dated
        if at not in positions.values() and OF_THE_GAUGE.isdisjoint(words_of(headers[at]))
    }


def with_dates(table: Table) -> Table:
    """Make one date column of the parts. Refuse days or months that would pass for one day."""
    columns = dict(table.columns)
    unknown = [field for field in columns if field.startswith(_UNKNOWN)]
    for field in unknown:
        if _varies_at_a_gauge(table, field):
            raise bad_date(
                f"The column {field.removeprefix(_UNKNOWN)} gives one gauge several dates. Add a "
                "column named date, with the date on which each day ends, at 06 UTC."
            )
        del columns[field]
    day, month, year = (columns.pop(part, None) for part in _PARTS)
    if day is not None and month is not None and year is not None:
        parts = list(zip(as_texts(day), as_texts(month), as_texts(year), strict=True))
        dates = {each: ".".join(each) if each[0].isdigit() else each[0] for each in set(parts)}
        columns["date"] = as_cells([dates[each] or None for each in parts])
    elif day is not None:
        columns["date"] = day
    elif month is not None and "time" not in columns and _is_monthly(table):
        raise bad_date("The table has months but no days. Give daily sums, with a date column.")
    return replace(table, columns=columns)


def _is_monthly(table: Table) -> bool:
    """Tell months that date the rows from another column with such a name."""
    texts = set(as_texts(table.columns["month"])) - {""}
    if any(map(_is_month_of_a_year, texts)):
        return True
    if not any(any(readings(f"1.{text.removesuffix('.0')}.2000")) for text in texts):
        return False
    return "year" in table.columns or len(texts) == 1 or _varies_at_a_gauge(table, "month")


def _is_month_of_a_year(text: str) -> bool:
    """As in 2025-11, 202511, 11/2025 or nov 2025."""
    return bool(re.search(r"(?<![\d.,])(19|20)\d\d|[.](19|20)\d\d$", text))


def _varies_at_a_gauge(table: Table, field: str) -> bool:
    labels = [
        as_texts(table.columns[name]) for name in ("id", "lat", "lon") if name in table.columns
    ]
    first_dates: dict[tuple[str, ...], str] = {}
    for date, *gauge in zip(as_texts(table.columns[field]), *labels, strict=True):
        if date and any(gauge) and first_dates.setdefault(tuple(gauge), date) != date:
            return True
    return False
