"""Rows that are no data: totals, comments and footnotes."""

import re
from dataclasses import replace

import numpy as np

from nordrain.gauges.table import Table, show
from nordrain.gauges.text import SEPARATORS
from nordrain.gauges.values import read_numbers

# Gauges have such names too: Summa is a Finnish village.
_SUMMARY = re.compile(
    r"(sum|summa|totalt?|yhteensä|yht|mean|average|avg|(gjennom|gj\. ?|genom)?snitt|middel|"
    r"medel(värde|tal)?|keskiarvo|ka|median|mediaani|(max|maks|min)(imum|imi)?)\.?:?",
    re.IGNORECASE,
)


def summary_label(cells: list[str]) -> str | None:
    label = next(filter(None, cells))
    return label if _SUMMARY.fullmatch(label) else None


def why_summary(cells: list[str], positions: dict[str, int]) -> str | None:
    label = summary_label(cells)
    if not label or _may_be_a_reading(cells, positions):
        return None
    return f"it is headed {show(label)} and has no position, so it is taken for a summary."


def without_summarised_positions(table: Table, labels: dict[int, str]) -> Table:
    """Empty the labelled rows whose position is the others' mean, median, least or greatest."""
    if not labels:
        return table
    degrees = np.column_stack([read_numbers(table, field)[0] for field in ("lat", "lon")])
    labelled = np.isin(table.rows, list(labels))
    others = degrees[~labelled & np.isfinite(degrees).all(1)]
    if len(others) < 2:
        return table
    summaries = np.array([way(others, axis=0) for way in (np.mean, np.median, np.min, np.max)])
    # A spreadsheet saves what it shows, so allow for the rounding of the last digit.
    last_digit = np.select(
        [degrees == degrees.round(n) for n in (1, 2, 3)], [0.1, 0.01, 1e-3], 1e-4
    )
    close = abs(degrees - summaries[:, None]) <= 0.51 * last_digit.min(1, keepdims=True)
    found = labelled & close.all(2).any(0)
    why = "it is headed {} and its position sums up the others', so it is taken for a summary."
    return replace(
        table,
        columns={
            field: cells if field == "id" else np.where(found, np.array(None), cells)
            for field, cells in table.columns.items()
        },
        why_missing={
            **table.why_missing,
            **{row: why.format(show(labels[row])) for row in table.rows[found].tolist()},
        },
    )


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
