"""A plain table that pandas, Excel and QGIS open with no options: no comment lines, one header."""

import codecs
import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.csv
import xarray as xr
from numpy.typing import NDArray

from nordrain.formats import table

_ON_EVERY_ROW = ("period_start", "period_end", "model")
# Repeating these would make them most of the file.
_ON_FIRST_ROW = ("credits", "warnings")
# A cell of Excel holds 32,767 characters, and spills the rest into the rows below.
_MAX_CELL_CHARACTERS = 32_000
_CUT = " ... The rest is too long for a cell: ask for json."
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)(\s*[=+\-@]|[\t\r])", re.ASCII)


def write(dataset: xr.Dataset) -> bytes:
    columns = {name: _column(values) for name, values in table.flat(dataset).items()}
    count = len(next(iter(columns.values())))
    for name in _ON_EVERY_ROW:
        if name in dataset.attrs and name not in columns:
            columns[name] = pa.repeat(text_cell(dataset.attrs[name]), count)
    for name in _ON_FIRST_ROW:
        columns[name] = on_first_row(dataset.attrs.get(name, []), count)

    file = io.BytesIO()
    # Without the mark, Excel reads the file in the computer's own code page.
    file.write(codecs.BOM_UTF8 + ",".join(columns).encode() + b"\n")
    pa.csv.write_csv(pa.table(columns), file, pa.csv.WriteOptions(include_header=False))
    return file.getvalue()


def _column(values: NDArray) -> pa.Array:
    if values.dtype == object:
        return pa.array([text_cell(value) for value in values], pa.string())
    return pa.array(values, mask=np.isnan(values))


def text_cell(value: object) -> str | None:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    if value is None or value == "":
        return None
    text = str(value)
    return f"'{text}" if _FORMULA.match(text) else text


def on_first_row(lines: list[str], count: int) -> pa.Array | pa.ChunkedArray:
    if not lines:
        return pa.nulls(count, pa.string())
    text = " | ".join(lines)
    if len(text) > _MAX_CELL_CHARACTERS:
        text = text[:_MAX_CELL_CHARACTERS] + _CUT
    # Left empty, the rows below would make pandas warn of mixed types in a long file.
    return pa.chunked_array([[text_cell(text)], pa.repeat("see first row", count)])[:count]
