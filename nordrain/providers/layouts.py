"""Telling from a file's content whose download it is, and handing it to that parser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice

from nordrain.errors import InvalidInput, TooLarge
from nordrain.gauges.files import Content, parse_table
from nordrain.gauges.headers import is_from_fmi
from nordrain.gauges.table import AMOUNT, MAX_ROWS_OF_ALL_DATES, Row, Schema, Table
from nordrain.gauges.text import SAVE_AS_CSV, SEPARATORS, split_lines, split_rows
from nordrain.gauges.workbooks import Workbook
from nordrain.providers import fmi, fmi_website, frost, smhi
from nordrain.providers.days import Span
from nordrain.providers.reading import Reading

MAX_DOWNLOAD_CHARACTERS = 32 * 2**20
"""Parsed JSON and XML take many times their size."""
MAX_SMHI_ROWS = 200_000  # Lund has 58,000, from 1863
MAX_ROWS_ABOVE_HEADING = 10

_DOCUMENT = re.compile(r"\s*([{<])")
_SMHI_HEADING = re.compile(rf'(?:^|[\r\n])"?{smhi.PARAMETER_HEADING}"? *([{SEPARATORS}])')
_SEKLIMA_TIME = re.compile("norsk normaltid|norwegian mean time", re.IGNORECASE)


@dataclass(frozen=True)
class Download:
    """A provider's readings. Its name is a key of PROVIDERS."""

    provider: str
    readings: list[Reading]


def parse_file(
    content: Content, schema: Schema, span: Span
) -> Download | list[frost.Station] | Table:
    """Read a download, Frost's list of stations, or a table. Days outside `span` may be skipped."""
    if isinstance(content, str) and (start := _DOCUMENT.match(content)):
        return _parse_json(content, span) if start[1] == "{" else _parse_xml(content)
    if rows := _smhi_rows(content):
        return Download("smhi", smhi.parse_rows(_cells(rows, MAX_SMHI_ROWS), span))
    if AMOUNT in schema.required and (rows := _fmi_rows(content)):
        return Download("fmi", fmi_website.parse_rows(_cells(rows, MAX_ROWS_OF_ALL_DATES), span))
    return parse_table(content, schema)


def is_seklima(table: Table) -> bool:
    """Seklima's download is an ordinary table without positions, known by its time column."""
    return any(map(_SEKLIMA_TIME.search, table.headers))


def _document(text: str) -> bytes:
    if len(text) > MAX_DOWNLOAD_CHARACTERS:
        limit = f"{MAX_DOWNLOAD_CHARACTERS >> 20} MiB"
        raise TooLarge(f"The file is over the limit of {limit} for JSON and XML. Get fewer days.")
    return text.lstrip().encode()


def _parse_json(text: str, span: Span) -> Download | list[frost.Station]:
    content = _document(text)
    if '"parameter"' in text and '"station"' in text:
        return Download("smhi", smhi.parse_json(content, span))
    if '"sourceId"' in text and '"observations"' in text:
        readings = frost.parse_observations(content)
        if not any(reading.date for reading in readings):
            held = ", ".join(frost.list_elements(content)[:3]) or "nothing readable"
            raise InvalidInput(
                f"This file from Frost has no daily precipitation from 06 UTC: it holds {held}. "
                f"Ask for elements={frost.ELEMENT} and timeoffsets={frost.TIME_OFFSET}."
            )
        return Download("frost", readings)
    if '"data"' in text and '"geometry"' in text and (stations := frost.parse_sources(content)):
        return stations
    raise InvalidInput(
        "The file is JSON, but not a text table, SMHI's data.json, or Frost's observations or "
        f"sources. {SAVE_AS_CSV}"
    )


def _parse_xml(text: str) -> Download:
    if readings := fmi.parse_observations(_document(text)):
        return Download("fmi", readings)
    raise InvalidInput(
        "This file from FMI has no daily precipitation. "
        f"Ask fmi::observations::weather::daily::timevaluepair for parameters={fmi.PARAMETER}."
    )


def _smhi_rows(content: Content) -> Iterator[Row] | None:
    """Return the rows of SMHI's CSV, also after a spreadsheet has saved it in its own way."""
    if isinstance(content, Workbook):
        for name in content.sheets:
            if any(row[0] == smhi.PARAMETER_HEADING for _, row in _top(content, name)):
                return content.rows(name)
    elif heading := _SMHI_HEADING.search(content, endpos=2000):
        return split_rows(content, heading[1])
    return None


def _fmi_rows(content: Content) -> Iterator[Row] | None:
    """Return the rows of the table from FMI's website, from its header on."""
    if isinstance(content, Workbook):
        for name in content.sheets:
            if any(is_from_fmi(row) for _, row in _top(content, name)):
                return dropwhile(lambda row: not is_from_fmi(row[1]), content.rows(name))
        return None
    for number, line in enumerate(islice(split_lines(content), MAX_ROWS_ABOVE_HEADING), start=1):
        for separator in SEPARATORS:
            if is_from_fmi([cell.strip(' "\r\n') for cell in line.split(separator)]):
                return split_rows(content, separator, number)
    return None


def _top(workbook: Workbook, sheet: str) -> Iterator[Row]:
    return islice(workbook.rows(sheet), MAX_ROWS_ABOVE_HEADING)


def _cells(rows: Iterator[Row], max_rows: int) -> Iterator[list[str]]:
    for number, cells in rows:
        if number > max_rows:
            raise TooLarge(f"The download is over the limit of {max_rows:,} rows. Get fewer days.")
        yield cells
