"""A date as people and spreadsheets write it."""

import datetime as dt
import re

import numpy as np
import pandas as pd

from nordrain.gauges.table import Cells, show
from nordrain.gauges.values import MISSING_WORDS

LAST_TWO_DIGIT_YEAR = 2049  # as in Excel

_CLOCK = re.compile(
    r"[t ,]+(kl\.? |klo )?\d\d?[:.]\d\d([:.]\d\d(\.\d+)?)? ?([ap]m)? ?(z|utc|[+-][\d:]+)?$"
)
# A first word, unless it is the month of "December 3, 2025".
_WEEKDAY = re.compile(r"^[^\W\d]+\.?,? (den )?(?!\d\d?,? \d{4})")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)|(\d{4})(\d\d)(\d\d)(?:\.0)?", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)([-/]) ?(\d\d?)\2 ?(\d{4})", re.ASCII)
# Nobody who writes 3.12.2025 or 3/12 2025 puts the month first.
_DAY_FIRST = re.compile(r"(\d\d?)(?:\. ?(\d\d?)\. ?|/(\d\d?) )(\d{4}|\d\d)\.?", re.ASCII)
_DAY_THEN_NAME = re.compile(r"(?P<day>\d\d?)[-. ]*(?P<month>[a-zä]+)[-., ]*(?P<year>\d{4})")
_NAME_THEN_DAY = re.compile(r"(?P<month>[a-z]+)[-. ]+(?P<day>\d\d?)[-., ]+(?P<year>\d{4})")
# How the months start in English, Norwegian, Swedish, Danish and Finnish.
_MONTHS = re.compile(
    "(jan|tammi)|(feb|helmi)|(mar(?!r)|maalis)|(apr|huhti)|(ma[yij]|touko)|(jun|kesä)|(jul|heinä)|"
    "(aug|elo)|(sep|syys)|(o[ck]t|loka)|(nov|marras)|(de[cs]|joulu)"
)

Readings = tuple[dt.date | None, dt.date | None]
"""A cell's date if the table puts days first, and if it puts months first."""


def as_texts(cells: Cells) -> list[str]:
    values = cells.tolist()
    # By identity, since cells may be unhashable; a DataFrame's dates share their objects.
    distinct = {id(cell): cell for cell in values}
    texts = {key: as_text(cell) for key, cell in distinct.items()}
    return [texts[id(cell)] for cell in values]


def as_text(cell: object) -> str:
    if isinstance(cell, str):
        return "" if cell.strip().lower() in MISSING_WORDS else cell.strip()
    if isinstance(cell, dt.date | dt.time | np.datetime64 | pd.Period):
        return str(cell)
    return "" if cell is None else show(cell)


def is_time_of_day(text: str) -> bool:
    return bool(_CLOCK.fullmatch(f" {text.lower()}"))


def readings(text: str) -> Readings:
    """Any weekday before the date, and any time after it, is ignored."""
    text = _CLOCK.sub("", _WEEKDAY.sub("", text.lower())) if len(text) < 64 else ""
    if match := _YEAR_LAST.fullmatch(text):
        return _date(*match.group(4, 3, 1)), _date(*match.group(4, 1, 3))
    day = _unambiguous(text)
    return day, day


def _unambiguous(text: str) -> dt.date | None:
    if match := _YEAR_FIRST.fullmatch(text):
        return _date(*(match.group(1, 3, 4) if match[1] else match.group(5, 6, 7)))
    if match := _DAY_FIRST.fullmatch(text):
        year = int(match[4])
        if len(match[4]) == 2:
            year = LAST_TWO_DIGIT_YEAR - (LAST_TWO_DIGIT_YEAR - year) % 100
        return _date(year, match[2] or match[3], match[1])
    match = _DAY_THEN_NAME.fullmatch(text) or _NAME_THEN_DAY.fullmatch(text)
    if match and (month := _MONTHS.match(match["month"])):
        return _date(match["year"], month.lastindex or 0, match["day"])
    return None


def _date(year: str | int, month: str | int, day: str | int) -> dt.date | None:
    try:
        return dt.date(int(year), int(month), int(day))
    except ValueError:
        return None
