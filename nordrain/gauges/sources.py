"""DataFrames and JSON records as tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nordrain.errors import Fault, InvalidInput
from nordrain.gauges.date_columns import unknown_dates, with_dates
from nordrain.gauges.headers import find_columns
from nordrain.gauges.spellings import field_named
from nordrain.gauges.table import (
    AMOUNT,
    BACKGROUND,
    ELEVATION,
    Cells,
    Problem,
    Schema,
    Table,
    as_cells,
    show,
)

TableLike = pd.DataFrame | Sequence[Mapping[str, object]] | Table


def as_table(source: TableLike, schema: Schema) -> Table:
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, schema)
    if isinstance(source, Sequence) and not isinstance(source, str | bytes):
        return _from_records(source, schema)
    message = (
        f"{schema.name} is {show(source)}. Give a list of objects, or a DataFrame, "
        f"with {', '.join(schema.required)}."
    )
    if isinstance(source, str | Path):
        message += " Read a file with read_gauges, read_points or read_background."
    raise InvalidInput(message, [Fault(message, schema.name)])


def _from_frame(frame: pd.DataFrame, schema: Schema) -> Table:
    schema.check_rows_to_read(len(frame))
    # groupby and xarray leave the date, the id or the position in the index.
    if levels := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(levels)
    headers = [str(name) for name in frame.columns]
    positions = find_columns(headers, schema)
    if len(frame) > 1 and len(headers) > len(positions):
        positions |= unknown_dates(headers, frame.iloc[0].tolist(), positions, schema)
    columns = {field: _cells(frame.iloc[:, index], field) for field, index in positions.items()}
    return with_dates(Table(columns, np.arange(len(frame)), f"{schema.name}.iloc[{{}}]"))


def _cells(column: pd.Series, field: str) -> Cells:
    if column.dtype.kind in "fiu" and field in ("lat", "lon", AMOUNT, BACKGROUND, ELEVATION):
        return column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind == "M":
        # One Timestamp for each distinct value, not for each row. Code -1 is a missing one.
        codes, distinct = pd.factorize(column)
        return as_cells([*distinct, None])[codes]
    return np.where(column.isna().to_numpy(), as_cells([None]), column.to_numpy(object))


def _from_records(records: Sequence[Any], schema: Schema) -> Table:
    schema.check_rows_to_read(len(records))
    required, allowed = set(schema.required), set(schema.fields)
    problems = []
    mappings = list(records)
    for row, record in enumerate(records):
        if type(record) is not dict and not isinstance(record, Mapping):
            cure = f"Give an object with {', '.join(schema.required)}."
            problems.append(Problem(row, None, f"this is {show(record)}. {cure}"))
            mappings[row] = {}
        elif not required <= record.keys() <= allowed:
            problems.append(_key_problem(row, record, schema))

    present = required | allowed.intersection(set().union(*mappings))
    columns = {field: as_cells([record.get(field) for record in mappings]) for field in present}
    return Table(
        columns,
        np.arange(len(records)),
        f"{schema.name}[{{}}]",
        problems,
        numbers_may_be_text=False,
    )


def _key_problem(row: int, record: Mapping[object, object], schema: Schema) -> Problem:
    for key in record:
        if key not in schema.fields:
            name = show(key).strip("'")
            meant = field_named(name)
            cure = f"Name it {meant}." if meant in schema.fields else "Remove it."
            known = ", ".join(schema.fields)
            return Problem(row, name, f"{show(key)} is not a field ({known}). {cure}")
    absent = next(field for field in schema.required if field not in record)
    cure = "Add it: 0 if dry, null if not measured." if absent == AMOUNT else "Add it."
    return Problem(row, absent, f"{absent} is absent. {cure}")
