"""Text files and workbooks as tables: finding the header, and the data among the rows."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nordrain.errors import InvalidInput, TooLarge
from nordrain.gauges.date_columns import unknown_dates, with_dates
from nordrain.gauges.headers import check_units, find_columns, is_units_row
from nordrain.gauges.notes import summary_label, why_note, why_summary, without_summarised_positions
from nordrain.gauges.spellings import field_named
from nordrain.gauges.table import Problem, Row, Schema, Table, as_cells, show
from nordrain.gauges.text import SAVE_AS_CSV, SEPARATORS, decode, split_lines, split_rows
from nordrain.gauges.workbooks import ZIP_START, Workbook

MAX_FILE_BYTES = 128 * 2**20
MAX_TITLE_LINES = 100
MAX_BLANK_LINES = 2**20  # a spreadsheet may save every row of its sheet

FileSource = bytes | str | Path
"""A file's bytes, or its path."""
Content = str | Workbook

_SHIFTED = (
    "there are more cells than headers. Quote any cell that holds the separator; "
    "with decimal commas, separate the cells by semicolons."
)


def read_table(source: FileSource, schema: Schema) -> Table:
    """Columns that `schema` lacks are ignored."""
    return parse_table(open_file(source), schema)


def open_file(source: FileSource) -> Content:
    data = _load(Path(source)) if isinstance(source, str | Path) else bytes(source)
    if len(data) > MAX_FILE_BYTES:
        raise TooLarge(f"The file is over the limit of {MAX_FILE_BYTES >> 20} MiB. Send one day.")
    return Workbook(data) if data.startswith(ZIP_START) else decode(data)


def parse_table(content: Content, schema: Schema) -> Table:
    if isinstance(content, Workbook):
        rows, row_name = _sheet_rows(content, schema), "row {}"
    else:
        rows, row_name = _text_rows(content, schema), "line {}"
    _, header = next(rows)
    positions = find_columns(header, schema)
    below = list(islice(rows, 1))
    if below and is_units_row(below[0][1], positions):
        check_units(header, below[0][1], positions)
        below = list(islice(rows, 1))
    if below:
        positions |= unknown_dates(header, below[0][1], positions, schema)
    return with_dates(_collect(chain(below, rows), header, positions, schema, row_name))


def _load(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        name = str(path)[:200]
        raise InvalidInput(f"Cannot read {name!r}: {error.strerror}. Check the path.") from error


class _Fit(NamedTuple):
    """How many fields a row would name as a header. The greatest fit is the best."""

    essential: int = 0
    required: int = 0
    known: int = 0

    @property
    def is_header(self) -> bool:
        return self.required > 0 or self.known > 1


def _fit(cells: Iterable[str], schema: Schema) -> _Fit:
    named = set(map(field_named, set(cells))).intersection((*schema.fields, "time"))
    required = named.intersection(schema.required)
    return _Fit(len(required.difference(schema.may_lack)), len(required), len(named))


def _no_header(schema: Schema, cure: str = "") -> InvalidInput:
    names = ", ".join(schema.required)
    return InvalidInput(f"The file has no header. Add a row that names the columns {names}{cure}.")


def _text_rows(text: str, schema: Schema) -> Iterator[Row]:
    """Start at the first line, with the separator, that names most of the required fields."""
    schema.check_rows_to_read(max(text.count("\n"), text.count("\r")) - MAX_BLANK_LINES)
    best, best_fit = ("", 0), _Fit()
    for number, line in enumerate(islice(split_lines(text), MAX_TITLE_LINES), start=1):
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            fit = _fit(cells, schema)
            if fit.required == len(schema.required):
                return split_rows(text, separator, number)
            if fit > best_fit and len(cells) > 1:
                best, best_fit = (separator, number), fit
    if best_fit.is_header:
        return split_rows(text, *best)
    if not text.strip():
        raise InvalidInput(f"The file is empty. It needs columns {', '.join(schema.required)}.")
    if text.lstrip().startswith(("{", "[", "<")):
        raise InvalidInput(f"The file is JSON, XML or HTML, not a text table. {SAVE_AS_CSV}")
    raise _no_header(schema, ", separated like the values by commas, semicolons or tabs")


def _sheet_rows(workbook: Workbook, schema: Schema) -> Iterator[Row]:
    """Start at the best header in any sheet. Raise rather than choose between two tables."""
    headers = []
    for name in workbook.sheets:
        fits = [_fit(cells, schema) for _, cells in islice(workbook.rows(name), MAX_TITLE_LINES)]
        if fits and (fit := max(fits)).is_header:
            headers.append(((fit.essential, fit.required), name, fits.index(fit)))
    if not headers:
        raise _no_header(schema)
    best, name, start = max(headers, key=lambda header: header[0])
    if others := [other for rank, other, _ in headers if rank == best and other != name]:
        raise InvalidInput(
            f"Both the sheets {show(name)} and {show(others[0])} could hold the {schema.name}. "
            "Hide or delete those that should not be used."
        )
    rows = islice(workbook.rows(name), start, None)
    number, header = next(rows)
    # No separator can have shifted a sheet's cells, so those beside the table are remarks.
    within = ((number, cells[: len(header)]) for number, cells in rows)
    return chain([(number, header)], (row for row in within if any(row[1])))


def _collect(
    rows: Iterator[Row], header: list[str], positions: dict[str, int], schema: Schema, row_name: str
) -> Table:
    columns: dict[str, list[str | None]] = {field: [] for field in positions}
    numbers, overflowing, padded = [], [], []
    skipped: dict[int, str] = {}
    labels: dict[int, str] = {}
    some_row_fits = False
    margin = next(index for index, name in enumerate(header) if name)
    for number, cells in rows:
        if cells == header:  # files that were joined repeat it
            continue
        if label := summary_label(cells):
            labels[number] = label
        within = cells if any(cells[:margin]) else cells[margin:]
        if why := why_summary(cells, positions) or why_note(within, len(header)):
            skipped[number] = why  # it stays as an empty row, to be listed
            cells = [cells[0]] if positions.get("id") == 0 else []
        elif len(cells) <= len(header):
            some_row_fits = True
        elif any(cells[len(header) :]):
            overflowing.append(number)
        elif cells[len(header) - 1].isdigit():
            padded.append(number)
        numbers.append(number)
        schema.check_rows_to_read(len(numbers))
        for field, position in positions.items():
            columns[field].append((cells[position] or None) if position < len(cells) else None)

    # A bare comma, as in 3,2, may push out an empty cell. Only if all rows have one is it a habit.
    shifted = overflowing + (padded if some_row_fits else [])
    problems = [Problem(number, None, _SHIFTED) for number in shifted]
    cells_by_field = {field: as_cells(cells) for field, cells in columns.items()}
    lines = np.array(numbers, np.int64)
    table = Table(cells_by_field, lines, row_name, problems, headers=header, why_missing=skipped)
    return without_summarised_positions(table, labels)
