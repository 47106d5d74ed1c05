"""The sheets of an .xlsx workbook as rows of cells."""

import datetime as dt
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nordrain.errors import InvalidInput, NordrainError, TooLarge
from nordrain.gauges.table import Numeral, Row
from nordrain.zips import read_member

ZIP_START = b"PK\x03\x04"
MAX_UNPACKED_BYTES = 32 * 2**20
MAX_EXPANSION = 50  # tables unpack to 5 to 20 times their size
ALWAYS_UNPACKED_BYTES = 2**20
MAX_PARTS = 10_000
MAX_ELEMENTS = 3_000_000
"""Of XML, where each may take 150 bytes of memory. The largest table that fits has fewer."""
MAX_CELLS = 5_000_000
"""In all sheets. Empty cells and rows count, since one far cell makes all those before it."""
MAX_CELL_CHARACTERS = 1_000
"""Longer text is no value. Any number of cells can share one text, so it is cut."""

_PART_START = b"PK\x01\x02"
_LEADING_ZEROS = re.compile("0{2,20}")


class Workbook:
    """A workbook's visible sheets. A formula gives the value that was saved with it."""

    def __init__(self, data: bytes) -> None:
        from openpyxl.reader.excel import ExcelReader  # slow to import, and seldom needed

        with _explained():
            file = _open_zip(data)
            sizes = {part.filename: part.file_size for part in file.infolist()}
            _check_size(sum(sizes.values()), len(data))
            reader = ExcelReader(_unpacked(file), read_only=True, data_only=True, keep_links=False)
            reader.read_manifest()
            reader.read_workbook()
            # Many sheets can name the same part, which is then read for each.
            targets = [link.target for _, link in reader.parser.find_sheets()]
            _check_size(sum(sizes.get(target, 0) for target in targets), len(data))
            reader.read()
        self._cells_left = MAX_CELLS
        self.sheets: dict[str, Any] = {
            sheet.title: sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"
        }

    def rows(self, name: str) -> Iterator[Row]:
        """Yield the rows of a sheet that are not blank."""
        sheet = self.sheets[name]
        sheet.reset_dimensions()  # some programs declare too few rows
        with _explained():
            for number, row in enumerate(sheet.iter_rows(), start=1):
                self._cells_left -= len(row) + 1
                if self._cells_left < 0:
                    raise TooLarge(
                        f"The workbook spans over the limit of {MAX_CELLS:,} cells. "
                        "Copy the table alone to a new workbook, or save it as CSV."
                    )
                if any(cells := list(map(_text, row))):
                    yield number, cells


def _open_zip(data: bytes) -> zipfile.ZipFile:
    if data.count(_PART_START) > MAX_PARTS:
        raise TooLarge(f"The file has over the limit of {MAX_PARTS:,} parts. Save it as CSV.")
    return zipfile.ZipFile(io.BytesIO(data))


def _unpacked(file: zipfile.ZipFile) -> io.BytesIO:
    """The same zip without compression, since openpyxl would unpack past the declared sizes."""
    elements = 0
    with zipfile.ZipFile(content := io.BytesIO(), "w") as plain:
        for name in dict.fromkeys(file.namelist()):
            plain.writestr(name, part := read_member(file, name))
            elements += part.count(b"<") - part.count(b"</")
    if elements > MAX_ELEMENTS:
        raise TooLarge(f"The file has over the limit of {MAX_ELEMENTS:,} elements. Save it as CSV.")
    return content


def _check_size(unpacked_bytes: int, packed_bytes: int) -> None:
    allowed = min(max(MAX_EXPANSION * packed_bytes, ALWAYS_UNPACKED_BYTES), MAX_UNPACKED_BYTES)
    if unpacked_bytes > allowed:
        raise TooLarge(
            f"The file unpacks to {unpacked_bytes / 2**20:,.1f} MiB: the limit for a workbook is "
            f"{MAX_UNPACKED_BYTES >> 20} MiB, and {MAX_EXPANSION} times its size. Save it as CSV."
        )


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except NordrainError:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part causes
        raise InvalidInput(
            "The file is a zip archive, an .ods spreadsheet or a damaged .xlsx workbook. "
            "Unpack it, or save it as .xlsx or CSV."
        ) from error


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value)
        case int() if _LEADING_ZEROS.fullmatch(cell.number_format):
            return Numeral(str(value).zfill(len(cell.number_format)))
        case int() | float():
            return Numeral(value)
        case dt.datetime() if value.time() == dt.time.min:
            return str(value.date())
        case _:
            return str(value)[:MAX_CELL_CHARACTERS].strip()
