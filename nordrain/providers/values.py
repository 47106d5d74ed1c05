"""Cells and documents as the providers write them."""

import datetime as dt
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import orjson

from nordrain.errors import InvalidInput

Json = dict[str, Any]
Row = TypeVar("Row")
Parsed = TypeVar("Parsed")

ROW_ERRORS = (AttributeError, LookupError, OverflowError, TypeError, ValueError)
"""What reading a row of the wrong shape raises."""


def as_number(cell: object) -> float:
    """The number in a cell, or NaN if there is none. A spreadsheet may have put a comma in it."""
    if isinstance(cell, bool) or not isinstance(cell, int | float | str):
        return math.nan
    try:
        return float(cell.replace(",", ".") if isinstance(cell, str) else cell)
    except ValueError:
        return math.nan


def as_moment(text: str) -> dt.datetime:
    """An ISO 8601 time, which is in UTC unless it says otherwise."""
    moment = dt.datetime.fromisoformat(text)
    return moment.astimezone(dt.UTC) if moment.tzinfo else moment.replace(tzinfo=dt.UTC)


def json_document(content: bytes, list_key: str, kind: str) -> Json:
    """Load a JSON object that holds a list, which SMHI writes as null when it is empty."""
    try:
        document = orjson.loads(content)
    except orjson.JSONDecodeError:
        raise InvalidInput(f"This is not {kind}: it is not JSON, or it is cut short.") from None
    if not isinstance(document, dict) or not isinstance(document.get(list_key, 0), list | None):
        raise InvalidInput(f'This is not {kind}: it has no list named "{list_key}".')
    return {**document, list_key: document[list_key] or []}


def readable(rows: Iterable[Row], parse: Callable[[Row], Parsed]) -> Iterator[Parsed]:
    """Parse rows one by one, and pass over those that are broken."""
    for row in rows:
        try:
            yield parse(row)
        except ROW_ERRORS:
            continue
