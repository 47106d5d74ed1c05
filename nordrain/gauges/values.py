"""Cells as numbers and as ids."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from itertools import chain
from numbers import Real
from uuid import UUID

import numpy as np

from nordrain.gauges.table import AMOUNT, ELEVATION, Cells, Numeral, Problem, Table, as_cells
from nordrain.geography.projection import Floats

# As R, databases, spreadsheets and people write "no value". NaN is a failed sum, not one of these.
_MISSING = (
    "na n/a null none missing mangler saknas puuttuu "
    "#n/a #i/t #saknas! #puuttuu! .. - \u2013 \u2014"
)
MISSING_WORDS = frozenset(["", *_MISSING.split()])
MAX_ID_CHARACTERS = 256

# What may stand beside a number. North and east are p and i in Finnish, where e is south.
_UNITS = {
    "lat": re.compile(r"^[np] ?| ?[°º]? ?[np]?$"),
    "lon": re.compile(r"^[eiøö] ?| ?[°º]? ?[eiøö]?$"),
    AMOUNT: re.compile(r" ?mm$"),
    ELEVATION: re.compile(r" ?m(\.? ?[oö]\.? ?h\.?| ?py| ?asl)?$"),
}
_TRACE = re.compile(r"< ?0[.,]1|trace|spor|spår")
_SEXAGESIMAL = re.compile(
    r"(\d\d?)[°º] ?([0-5]?\d(?:[.,]\d+)?)['\u2019\u2032]"
    r"(?: ?([0-5]?\d(?:[.,]\d+)?)(?:''|[\"\u201d\u2033]))?"
)
_CURES = {
    "lat": "Write decimal degrees, such as 60.17.",
    "lon": "Write decimal degrees, such as 24.94, negative in the west.",
    AMOUNT: "Write millimetres, 0 if dry or a trace, and leave the cell empty if it is missing.",
    ELEVATION: "Write metres above sea level, or leave the cell empty.",
}
_SURROGATE = re.compile("[\ud800-\udfff]")
_PLAIN = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.ASCII)
# Grouping that cannot be a decimal mark: by a space, or followed by the other mark.
_GROUPED = re.compile(r"[+-]?[1-9]\d?\d?(?:( )\d{3}([.,]\d+)?|(,)\d{3}\.\d+|(\.)\d{3},\d+)")
_DECIMAL_OR_GROUPED = re.compile(r"[+-]?[1-9]\d?\d?([.,])\d{3}(?![\d.,eE])")
_PLAIN_CHARACTERS = str.maketrans("\u2212\u00a0\u202f\u2009", "-   ")


class _Unreadable(Exception):
    """A cell is not what its column holds. The argument ends the sentence that quotes it."""


def read_numbers(table: Table, field: str) -> tuple[Floats, list[Problem]]:
    """Return a column as finite floats, with NaN for missing cells and for those at fault."""
    if field not in table.columns:
        return np.full(len(table), np.nan), []
    cells = table.columns[field]
    numbers = _convert_at_once(cells)
    problems = []
    for index in np.flatnonzero(~np.isfinite(numbers)).tolist():
        if cells.dtype.kind == "f" and np.isnan(cells[index]):
            continue
        try:
            numbers[index] = _number(cells[index], field, table.numbers_may_be_text)
        except _Unreadable as reason:
            numbers[index] = np.nan
            problems.append(table.problem(index, field, str(reason)))

    if table.numbers_may_be_text and field in (AMOUNT, ELEVATION):
        for index in _ambiguous_marks(table, field):
            if np.isnan(numbers[index]):
                continue
            doubt = (
                f"which could be {numbers[index] * 1000:.0f} or {numbers[index]:g}. "
                "Write no thousands separator, and one decimal mark throughout."
            )
            problems.append(table.problem(index, field, doubt))
            numbers[index] = np.nan
    return numbers, problems


def _convert_at_once(cells: Cells) -> Floats:
    """Convert a column of plain numbers. NaN stands wherever a cell needs a closer look."""
    if cells.dtype.kind == "f" or set(map(type, cells)) <= {float, int, type(None)}:
        with suppress(OverflowError):
            return cells.astype(np.float64)
    return np.full(len(cells), np.nan)


def _number(cell: object, field: str, may_be_text: bool) -> float:
    if cell is None:
        return math.nan
    if isinstance(cell, str):
        if not may_be_text:
            raise _Unreadable("which is text. Give a number without quotes, or null if missing.")
        text = cell.strip().lower()
        if text in MISSING_WORDS:
            return math.nan
        number = _parse(text, field)
    elif isinstance(cell, Real | Decimal) and not isinstance(cell, bool | np.timedelta64):
        try:
            number = float(cell)
        except (OverflowError, ValueError):
            number = math.inf
    else:
        raise _Unreadable("not a number. Give a number, or null if it is missing.")
    if not math.isfinite(number):
        raise _Unreadable("not a finite number. Give null or an empty cell if it is missing.")
    return number


def _parse(text: str, field: str) -> float:
    if not _PLAIN.fullmatch(text):
        text = text.translate(_PLAIN_CHARACTERS)
        text = _UNITS[field].sub("", text)
        if field == AMOUNT and _TRACE.fullmatch(text):
            return 0.0
        if field in ("lat", "lon") and (angle := _SEXAGESIMAL.fullmatch(text)):
            degrees, minutes, seconds = (_parse(part, field) for part in angle.groups("0"))
            return degrees + minutes / 60 + seconds / 3600
        if grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1] or grouped[3] or grouped[4], "")
        if not _PLAIN.fullmatch(text):
            raise _Unreadable(f"not a number. {_CURES[field]}")
    return float(text.replace(",", "."))


def _ambiguous_marks(table: Table, field: str) -> list[int]:
    """Find cells such as 1,234 whose mark is not plainly the table's decimal mark."""
    texts = _texts(table.columns[field])
    doubtful = {
        index: match[1]
        for index, text in texts.items()
        if (match := _DECIMAL_OR_GROUPED.match(text))
    }
    if not doubtful:
        return []
    # Coordinates never reach a thousand, so any mark in them is a decimal mark.
    coordinates = [_texts(table.columns[name]).values() for name in ("lat", "lon")]
    decimal_marks = (
        _marks(text for index, text in texts.items() if index not in doubtful)
        or _marks(chain(*coordinates))
        or {"."}
    )
    return [index for index, mark in doubtful.items() if decimal_marks != {mark}]


def _texts(cells: Cells) -> dict[int, str]:
    if cells.dtype.kind == "f":
        return {}
    return {
        index: cell.strip()
        for index, cell in enumerate(cells)
        if isinstance(cell, str) and not isinstance(cell, Numeral)
    }


def _marks(texts: Iterable[str]) -> set[str]:
    return {".", ","}.intersection("".join(filter(_PLAIN.fullmatch, texts)))


def read_ids(table: Table) -> tuple[Cells | None, list[Problem]]:
    """Return the ids as text, with None where a row has none."""
    if "id" not in table.columns:
        return None, []
    ids: list[str | None] = []
    problems = []
    for index, cell in enumerate(table.columns["id"].tolist()):
        try:
            ids.append(_id(cell))
        except _Unreadable as reason:
            ids.append(None)
            problems.append(table.problem(index, "id", str(reason)))
    return as_cells(ids), problems


def _id(cell: object) -> str | None:
    if cell is None:
        return None
    if isinstance(cell, str):
        # Half of a surrogate pair can arrive in JSON, but cannot be written back as UTF-8.
        if len(cell) <= MAX_ID_CHARACTERS and (cell.isascii() or not _SURROGATE.search(cell)):
            return cell or None
    elif isinstance(cell, int | float | np.integer | np.floating) and not isinstance(cell, bool):
        if -1e38 < cell < 1e38:
            return str(cell).removesuffix(".0")  # pandas turns whole ids with a gap into floats
    elif isinstance(cell, UUID):
        return str(cell)
    raise _Unreadable(f"not an id. Give a number, or text of up to {MAX_ID_CHARACTERS} characters.")
