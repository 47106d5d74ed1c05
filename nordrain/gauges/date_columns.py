"""Dates that stand in three columns, or under a header that says nothing known."""

from collections.abc import Sequence
from dataclasses import replace

from nordrain.gauges.date_texts import as_text, as_texts, readings
from nordrain.gauges.dates import bad_date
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
    return {_UNKNOWN + show(headers[at]): at for at in dated if at not in positions.values()}


def with_dates(table: Table) -> Table:
    """Make one date column of the parts. Refuse days or months that would pass for one day."""
    columns = dict(table.columns)
    for field in table.columns:
        if field.startswith(_UNKNOWN):
            _check_one_date_at_each_gauge(table, field)
            del columns[field]
    day, month, year = (columns.pop(part, None) for part in _PARTS)
    if day is not None and month is not None and year is not None:
        parts = list(zip(as_texts(day), as_texts(month), as_texts(year), strict=True))
        dates = {each: ".".join(each) if each[0].isdigit() else each[0] for each in set(parts)}
        columns["date"] = as_cells([dates[each] or None for each in parts])
    elif day is not None:
        columns["date"] = day
    elif month is not None and "time" not in columns:
        raise bad_date("The table has months but no days. Give daily sums, with a date column.")
    return replace(table, columns=columns)


def _check_one_date_at_each_gauge(table: Table, field: str) -> None:
    labels = [
        as_texts(table.columns[name]) for name in ("id", "lat", "lon") if name in table.columns
    ]
    first_dates: dict[tuple[str, ...], str] = {}
    for date, *gauge in zip(as_texts(table.columns[field]), *labels, strict=True):
        if date and any(gauge) and first_dates.setdefault(tuple(gauge), date) != date:
            raise bad_date(
                f"The column {field.removeprefix(_UNKNOWN)} gives one gauge several dates. Add a "
                "column named date, with the date on which each day ends, at 06 UTC."
            )
