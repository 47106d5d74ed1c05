"""The one validator: from a table of cells to rows that can be trusted."""

import datetime as dt
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from nordrain.errors import Fault, InvalidInput
from nordrain.gauges.dates import check_daily, pick_day
from nordrain.gauges.ranges import check_amounts, check_elevations, check_positions
from nordrain.gauges.rows import LEFT_OUT, GaugeRows, ids_as_given
from nordrain.gauges.table import AMOUNT, ELEVATION, Cells, Problem, Schema, Table, as_cells, show
from nordrain.gauges.values import read_ids, read_numbers
from nordrain.geography.projection import Floats

OnInvalid = Literal["raise", "drop"]

_row = attrgetter("row")


@dataclass(frozen=True)
class ValidRows:
    """One day's usable rows, in the order given, and why the others were left out."""

    table: Table
    rows: NDArray[np.int64]
    lat: Floats
    lon: Floats
    amount_mm: Floats
    elevation_m: Floats
    ids: Cells | None
    date: dt.date | None
    left_out: list[Problem]
    warnings: list[str]
    given: GaugeRows
    """All of the day's rows, with each usable one as a gauge of its own."""

    def require_any(self, noun: str) -> None:
        if len(self.rows) == 0:
            cause = (
                "every row is missing a value or invalid" if self.left_out else "there are no rows"
            )
            headline = f"No usable {noun}: {cause}. Give at least one with lat, lon and {AMOUNT}."
            raise self.table.error(self.left_out, headline)


def validate(
    table: Table, schema: Schema, *, date: dt.date | None = None, on_invalid: OnInvalid = "raise"
) -> ValidRows:
    """Check every cell. Rows that lack a required value are left out, whatever `on_invalid`."""
    if on_invalid not in ("raise", "drop"):
        message = f'on_invalid is {show(on_invalid)}. Give "raise" or "drop".'
        raise InvalidInput(message, [Fault(message, "on_invalid")])
    table, date = pick_day(table, date)
    schema.check_rows_of_one_date(len(table))

    numbers, ids, problems = _read_cells(table)
    if problems and on_invalid == "raise":
        raise table.error(problems)

    keep = ~np.isin(table.rows, [problem.row for problem in problems])
    left_out = problems
    for field in schema.required:
        missing = keep & np.isnan(numbers[field])
        left_out += _missing(table, field, missing)
        keep &= ~missing
    left_out.sort(key=_row)

    reasons = {
        row: " ".join(problem.text for problem in of_row) for row, of_row in groupby(left_out, _row)
    }
    lat, lon = numbers["lat"][keep], numbers["lon"][keep]
    check_daily(table.take(keep), lat, lon)
    return ValidRows(
        table=table,
        rows=table.rows[keep],
        lat=lat,
        lon=lon,
        amount_mm=numbers[AMOUNT][keep],
        elevation_m=numbers[ELEVATION][keep],
        ids=None if ids is None else ids[keep],
        date=date,
        left_out=left_out,
        warnings=[f"{table.label(row)} is left out: {why}" for row, why in reasons.items()],
        given=GaugeRows(
            ids=np.full(len(table), None) if ids is None else ids,
            lat=numbers["lat"],
            lon=numbers["lon"],
            amount_mm=np.where(keep, numbers[AMOUNT], np.nan),
            elevation_m=numbers[ELEVATION],
            gauge=np.where(keep, np.cumsum(keep) - 1, LEFT_OUT),
            why_left_out=as_cells(list(map(reasons.get, table.rows.tolist()))),
            ids_as_given=np.full(len(table), None) if ids is None else ids_as_given(table, ids),
        ),
    )


def _read_cells(table: Table) -> tuple[dict[str, Floats], Cells | None, list[Problem]]:
    ids, problems = read_ids(table)
    numbers = {}
    for field in ("lat", "lon", AMOUNT, ELEVATION):
        numbers[field], unreadable = read_numbers(table, field)
        problems += unreadable
    problems += check_positions(table, numbers["lat"], numbers["lon"])
    problems += check_amounts(table, numbers[AMOUNT])
    problems += check_elevations(table, numbers[ELEVATION], numbers["lat"])
    return numbers, ids, sorted([*table.problems, *problems], key=_row)


def _missing(table: Table, field: str, missing: NDArray[np.bool_]) -> list[Problem]:
    return [
        Problem(row, field, table.why_missing.get(row, f"{field} is missing."))
        for row in table.rows[missing].tolist()
    ]
