"""Delimited text files as tables: encoding, separator, header and rows."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import charset_normalizer
import numpy as np

from nordrain.errors import Fault, InvalidInput, TooLarge
from nordrain.gauges.headers import check_units, field_named, find_columns, is_units_row
from nordrain.gauges.table import Problem, Schema, Table, as_cells

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SEPARATORS = ",;\t|"
MAX_FILE_BYTES = 128 * 2**20
MAX_LINE_CHARACTERS = 20_000
MAX_TITLE_LINES = 100
MAX_BLANK_LINES = 2**20  # a spreadsheet may save every row of its sheet

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""

_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
# The mean of the coordinates is a place in Europe, and would pass for a gauge.
_SUMMARY = re.compile(
    r"(sum|totalt?|mean|average|gjennomsnitt|medel|yhteensä|keskiarvo):?", re.IGNORECASE
)
_SAVE_AS_CSV = "Save it as CSV, with one row for each place."
_SHIFTED = (
    "there are more cells than headers. Quote any cell that holds the separator; "
    "with decimal commas, separate the cells by semicolons."
)
_OTHER_FORMATS = {
    b"PK\x03\x04": "a spreadsheet (.xlsx, .ods) or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook (.xls)",
    b"\x1f\x8b": "compressed with gzip",
    b"\x89HDF": "NetCDF or HDF5 (which only a background may be)",
    b"PAR1": "Parquet",
    b"%PDF": "a PDF",
}


def read_table(source: bytes | str | Path, schema: Schema) -> Table:
    """Read a file's bytes, or the file at a path. Columns that `schema` lacks are ignored."""
    data = _load(Path(source)) if isinstance(source, str | Path) else bytes(source)
    if len(data) > MAX_FILE_BYTES:
        raise TooLarge(f"The file is over the limit of {MAX_FILE_BYTES >> 20} MiB. Send one day.")
    schema.check_rows_to_read(max(data.count(b"\n"), data.count(b"\r")) - MAX_BLANK_LINES)

    text = _decode(data)
    header_line, separator = _find_header(text, schema)
    rows = _rows(text, separator, header_line)
    _, header = next(rows)
    positions = find_columns(header, schema)
    below = list(islice(rows, 1))
    if below and is_units_row(below[0][1], positions):
        check_units(header, below.pop()[1], positions)
    return _collect(chain(below, rows), header, positions, schema)


def _load(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        name = str(path)[:200]
        raise InvalidInput(f"Cannot read {name!r}: {error.strerror}. Check the path.") from error


def _decode(data: bytes) -> str:
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InvalidInput(f"The file is {kind}, not a text table. {_SAVE_AS_CSV}")
    # Its test for prose misjudges tables (SADEMÄÄRÄ looks like noise), so give it no sample to
    # speak of. The whole file must still decode, which tells these three encodings apart.
    match = charset_normalizer.from_bytes(
        data, cp_isolation=ENCODINGS, steps=1, chunk_size=4, threshold=100
    ).best()
    if match is None or "\0" in str(match):
        raise InvalidInput(
            "The file is not text in UTF-8, Windows-1252 or UTF-16 with a byte-order mark. "
            "Save it as CSV in UTF-8."
        )
    # Files that were joined, or saved twice, carry further byte-order marks.
    return str(match).replace("\ufeff", "")


def _lines(text: str) -> Iterator[str]:
    for number, match in enumerate(_LINE.finditer(text), start=1):
        line = match[0]
        if len(line) > MAX_LINE_CHARACTERS:
            raise _bad_line(number, f"is over {MAX_LINE_CHARACTERS:,} characters. {_SAVE_AS_CSV}")
        yield line


def _bad_line(number: int, text: str) -> InvalidInput:
    message = f"line {number} {text}"
    return InvalidInput(message, [Fault(message, row=number)])


def _find_header(text: str, schema: Schema) -> tuple[int, str]:
    """Return the first line, and the separator, that name most of the required fields."""
    best, most_named = (0, ""), 0
    for number, line in enumerate(islice(_lines(text), MAX_TITLE_LINES), start=1):
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            named = len(set(map(field_named, set(cells))).intersection(schema.required))
            if named == len(schema.required):
                return number, separator
            if named > most_named and len(cells) > 1:
                best, most_named = (number, separator), named
    if most_named:
        return best
    if not text.strip():
        raise InvalidInput(f"The file is empty. It needs columns {', '.join(schema.required)}.")
    if text.lstrip().startswith(("{", "[", "<")):
        raise InvalidInput(f"The file is JSON, XML or HTML, not a text table. {_SAVE_AS_CSV}")
    raise InvalidInput(
        f"The file has no header. Add a line that names the columns {', '.join(schema.required)}, "
        "separated like the values by commas, semicolons or tabs."
    )


def _rows(text: str, separator: str, first_line: int) -> Iterator[Row]:
    """Yield the rows that are not blank."""
    lines = islice(_lines(text), first_line - 1, None)
    # Unless strict, a quote that is never closed swallows the rest of the file in silence.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = first_line
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells):
                yield number, cells
            number = first_line + reader.line_num
    except csv.Error as error:
        cure = 'Put quotes around a whole cell, and write a quote inside one as "".'
        raise _bad_line(number, f"has a quote that does not close its cell. {cure}") from error


def _collect(
    rows: Iterator[Row], header: list[str], positions: dict[str, int], schema: Schema
) -> Table:
    columns: dict[str, list[str | None]] = {field: [] for field in positions}
    numbers, overflowing, padded = [], [], []
    some_row_fits = False
    for number, cells in rows:
        if cells == header:  # files that were joined repeat it
            continue
        if _is_note(cells, len(header)):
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
    return Table(cells_by_field, np.array(numbers, np.int64), "line {}", problems)


def _is_note(cells: list[str], header_width: int) -> bool:
    """Tell a comment, footnote or total from data. It stays as an empty row, to be listed."""
    first = cells[0]
    if _SUMMARY.fullmatch(first) or (first.startswith("#") and len(cells) != header_width):
        return True
    # A row of data with the wrong separator is one cell too, but must be an error.
    return not any(cells[1:]) and max(map(first.count, SEPARATORS)) < header_width - 1
