"""Rows that are no data: totals, comments and footnotes. Each check returns its reason, or None."""

import re

from nordrain.gauges.table import show
from nordrain.gauges.text import SEPARATORS

# Gauges have such names too: Summa is a Finnish village.
_SUMMARY = re.compile(
    r"(sum|summa|totalt?|yhteensä|yht|mean|average|avg|(gjennom|gj\. ?|genom)?snitt|middel|"
    r"medel(värde|tal)?|keskiarvo|ka|median|mediaani|(max|maks|min)(imum|imi)?)\.?:?",
    re.IGNORECASE,
)


def why_summary(cells: list[str], positions: dict[str, int]) -> str | None:
    label = next(filter(None, cells))
    if not _SUMMARY.fullmatch(label) or _may_be_a_reading(cells, positions):
        return None
    return f"it is headed {show(label)} and has no position, so it is taken for a summary."


def _may_be_a_reading(cells: list[str], positions: dict[str, int]) -> bool:
    cell = {field: cells[at] if at < len(cells) else "" for field, at in positions.items()}
    if "lat" in cell:
        degrees = re.search(r"\d+", cell["lat"])
        return degrees is not None and float(degrees[0]) <= 90  # beyond that, latitudes are summed
    # The positions come from a list of stations, so a date is all that there is to go by.
    dates = [cell[field] for field in ("date", "time", "day") if field in cell]
    return not dates or any(map(str.isdigit, "".join(dates)))


def why_note(cells: list[str], header_width: int) -> str | None:
    first = cells[0]
    if first.startswith("#") and len(cells) != header_width:
        return "it starts with #, so it is taken for a comment."
    # A row of data with the wrong separator is one cell too, but must be an error.
    if not any(cells[1:]) and max(map(first.count, SEPARATORS)) < header_width - 1:
        return "it has only one cell, so it is taken for a note."
    return None
