"""Delimited text as rows of cells."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

import charset_normalizer

from nordrain.errors import Fault, InvalidInput
from nordrain.gauges.table import Row

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SEPARATORS = ",;\t|"
MAX_LINE_CHARACTERS = 20_000
SAVE_AS_CSV = "Save it as CSV or .xlsx, with one row for each place."

_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel workbook (.xls), or one with a password",
    b"\x1f\x8b": "compressed with gzip",
    b"\x89HDF": "NetCDF or HDF5 (which only a background may be)",
    b"PAR1": "Parquet",
    b"%PDF": "a PDF",
}


def decode(data: bytes) -> str:
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InvalidInput(f"The file is {kind}, not a text table. {SAVE_AS_CSV}")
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


def split_lines(text: str) -> Iterator[str]:
    for number, match in enumerate(_LINE.finditer(text), start=1):
        line = match[0]
        if len(line) > MAX_LINE_CHARACTERS:
            raise _bad_line(number, f"is over {MAX_LINE_CHARACTERS:,} characters. {SAVE_AS_CSV}")
        yield line


def _bad_line(number: int, text: str) -> InvalidInput:
    message = f"line {number} {text}"
    return InvalidInput(message, [Fault(message, row=number)])


def split_rows(text: str, separator: str, first_line: int = 1) -> Iterator[Row]:
    """Yield the rows that are not blank."""
    lines = islice(split_lines(text), first_line - 1, None)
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
