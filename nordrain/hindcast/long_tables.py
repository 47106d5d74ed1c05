"""Tables of millions of rows, read a piece at a time and held in a few bytes for each cell."""

import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from nordrain.errors import InvalidInput, TooLarge
from nordrain.gauges.batches import naming
from nordrain.gauges.files import parse_table
from nordrain.gauges.headers import find_columns
from nordrain.gauges.series import SERIES_SCHEMA
from nordrain.gauges.sources import as_table
from nordrain.gauges.table import Cells, Problem, Table
from nordrain.gauges.text import decode
from nordrain.providers.days import EVER
from nordrain.providers.layouts import is_seklima, parse_file

MAX_ROWS = 100_000_000
PIECE_BYTES = 4 * 2**20
PIECE_ROWS = 2**18
SCHEMA = replace(SERIES_SCHEMA, optional=(*SERIES_SCHEMA.optional, "name"), may_lack=("lat", "lon"))
PARQUET_START = b"PAR1"


@dataclass(frozen=True)
class Coded:
    """A column as its distinct cells. Indexing gives plain cells, so `Table.take` unpacks it."""

    cells: Cells
    codes: NDArray[np.integer]

    @classmethod
    def of(cls, cells: Cells) -> "Coded":
        codes, distinct = pd.factorize(cells)
        missing: Any = np.nan if cells.dtype.kind == "f" else None
        distinct = np.append(distinct, [missing])  # where the code -1 leads
        return cls(distinct, codes.astype(np.min_scalar_type(-len(distinct))))

    @classmethod
    def joined(cls, parts: list["Coded"]) -> "Coded":
        shared = cls.of(np.concatenate([part.cells for part in parts]))
        new_codes = np.split(shared.codes, np.cumsum([len(part.cells) for part in parts[:-1]]))
        codes = [new[part.codes] for new, part in zip(new_codes, parts, strict=True)]
        return cls(shared.cells, np.concatenate(codes))

    def __getitem__(self, rows: NDArray) -> Cells:
        return self.cells[self.codes[rows]]


def read_long(source: Path | bytes | pd.DataFrame, max_rows: int) -> Table | None:
    """Read a DataFrame, Parquet or a long text table, as `Coded` columns. Else return None."""
    if isinstance(source, pd.DataFrame):
        _admit(len(source), max_rows)
        starts = range(0, max(len(source), 1), PIECE_ROWS)
        return _packed(_numbered((source.iloc[at : at + PIECE_ROWS] for at in starts), 0), max_rows)
    if isinstance(source, Path) and not source.is_file():  # a pipe can be read only once
        return None
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        start = _piece(file)
        if start.startswith(PARQUET_START):
            return _read_parquet(file, max_rows)
        if len(start) >= PIECE_BYTES and (head := _head(start)):
            file.seek(len(head))
            return _packed(_text_pieces(head, file), max_rows)
    return None


def _read_parquet(source: BinaryIO, max_rows: int) -> Table:
    try:
        about = pq.read_metadata(source)
        _admit(about.num_rows, max_rows)
        plain = [f.name for f in about.schema.to_arrow_schema() if not pa.types.is_nested(f.type)]
        names = [plain[position] for position in find_columns(plain, SCHEMA).values()]
        # As dictionaries, a text is held once however many rows repeat it.
        batches = pq.ParquetFile(source, read_dictionary=names).iter_batches(
            PIECE_ROWS, None, names
        )
        frames = (batch.to_pandas(ignore_metadata=True, date_as_object=False) for batch in batches)
        return replace(_packed(_numbered(frames, 1), max_rows), row_name="row {}", headers=plain)
    except (pa.ArrowException, OSError):
        raise InvalidInput("The Parquet file is cut short or damaged. Save it again.") from None


def _numbered(frames: Iterable[pd.DataFrame], first_row: int) -> Iterator[Table]:
    for frame in frames:
        table = as_table(frame, SCHEMA)
        yield replace(table, rows=table.rows + first_row)
        first_row += len(frame)


def _piece(file: BinaryIO) -> bytes:
    """Read on to the end of a line, and a little further if that is inside quotes."""
    piece = file.read(PIECE_BYTES) + file.readline(PIECE_BYTES)
    for _ in range(100):
        if piece.count(b'"') % 2 == 0:
            break
        piece += file.readline(PIECE_BYTES)
    return piece


def _head(piece: bytes) -> bytes | None:
    """Return the lines above the first row, if this is the start of an ordinary text table."""
    with suppress(InvalidInput):  # the reader of whole files takes it, or says what is wrong
        table = parse_file(decode(piece), SCHEMA, EVER)
        if isinstance(table, Table) and len(table) and not is_seklima(table):
            head = b"".join(piece.splitlines(keepends=True)[: table.rows[0] - 1])
            return head if head.endswith(b"\n") and b"\0" not in head else None
    return None


def _text_pieces(head: bytes, file: BinaryIO) -> Iterator[Table]:
    """Each piece is read under the file's own head, and so by the rules for any gauge file."""
    skipped = 0
    while piece := _piece(file):
        with naming(f"Not counting the first {skipped:,} rows" if skipped else ""):
            table = parse_table(decode(head + piece), SCHEMA)
        problems = [problem._replace(row=problem.row + skipped) for problem in table.problems]
        yield replace(table, rows=table.rows + skipped, problems=problems)
        skipped += piece.count(b"\n")


def _packed(pieces: Iterable[Table], max_rows: int) -> Table:
    parts: dict[str, list[Coded]] = {}
    rows, problems = [], list[Problem]()
    for piece in pieces:
        for field, cells in piece.columns.items():
            parts.setdefault(field, []).append(Coded.of(cells))
        rows.append(piece.rows)
        problems += piece.problems
        _admit(sum(map(len, rows)), max_rows)
    if not rows:
        raise InvalidInput("The table has no rows. Give one for each gauge and day.")
    columns: dict[str, Any] = {field: Coded.joined(parts.pop(field)) for field in list(parts)}
    return replace(piece, columns=columns, rows=np.concatenate(rows), problems=problems)


def _admit(rows: int, max_rows: int) -> None:
    if rows > max_rows:
        raise TooLarge(f"The table is over the limit of {max_rows:,} rows. Give fewer years.")
