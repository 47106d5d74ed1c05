"""The one shape that DataFrames, records and files take before they are validated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nordrain.errors import Fault, InvalidInput, TooLarge
from nordrain.limits import Limits

DEFAULT_LIMITS = Limits()

AMOUNT = "precipitation_mm"
BACKGROUND = "background_mm"
ELEVATION = "elevation_m"

# Only one date's rows count against a limit, but the others still have to be read.
MAX_ROWS_OF_ALL_DATES = 1_000_000
MAX_FAULTS_LISTED = 100
MAX_FAULTS_IN_MESSAGE = 5
MAX_CHARACTERS_SHOWN = 40

Cells = NDArray[Any]
Row = tuple[int, list[str]]
"""The line on which a file's row starts, and its cells."""


class Numeral(str):
    """A cell that a workbook holds as a number, so that its point is surely a decimal mark."""


@dataclass(frozen=True)
class Schema:
    """What a table is expected to hold, and how much of it."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]
    max_rows: int
    limit_name: str
    picks_date: bool = False
    may_lack: tuple[str, ...] = ()
    """Required fields whose columns the caller will supply if the file does not."""

    @property
    def fields(self) -> tuple[str, ...]:
        return self.required + self.optional

    @property
    def max_rows_to_read(self) -> int:
        return max(self.max_rows, MAX_ROWS_OF_ALL_DATES) if self.picks_date else self.max_rows

    def check_rows_to_read(self, count: int) -> None:
        if count <= self.max_rows_to_read:
            return
        if self.max_rows_to_read > self.max_rows:
            raise TooLarge(
                f"Too many rows in the {self.name}: the limit is {self.max_rows_to_read:,} for "
                f"all dates together and {self.max_rows:,} ({self.limit_name}) for one date. "
                "Send only the day that you want."
            )
        self.check_rows_of_one_date(count)

    def check_rows_of_one_date(self, count: int) -> None:
        if count > self.max_rows:
            cure = "pick one day with `date`, " if "date" in self.fields else ""
            setting = f", {cure}or raise the setting {self.limit_name}" if self.limit_name else ""
            raise TooLarge(
                f"Too many rows in the {self.name}: the limit is {self.max_rows:,}. "
                f"Send fewer{setting}."
            )


class Problem(NamedTuple):
    """What is wrong in one row, which is known by the number that the user sees."""

    row: int
    field: str | None
    text: str


@dataclass(frozen=True)
class Table:
    """Unchecked cells by field. None is a missing cell, and so is NaN in a column of floats."""

    columns: dict[str, Cells]
    rows: NDArray[np.int64]
    """Each row's number as the user knows it, ascending: a file's line or a list's index."""
    row_name: str
    """A format that turns such a number into a reference, such as "line {}"."""
    problems: Sequence[Problem] = ()
    """Faults in the rows' own structure."""
    numbers_may_be_text: bool = True
    headers: Sequence[str] = ()
    """A file's header, as it was written."""
    why_missing: Mapping[int, str] = field(default_factory=dict)
    """By row, where more can be said than that a value is missing."""

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, keep: NDArray[np.bool_]) -> "Table":
        rows = self.rows[keep]
        kept = set(rows.tolist()) if self.problems else set()
        return replace(
            self,
            columns={field: cells[keep] for field, cells in self.columns.items()},
            rows=rows,
            problems=[problem for problem in self.problems if problem.row in kept],
        )

    def problem(self, index: int | np.integer, field: str, text: str) -> Problem:
        """Describe a cell, quoting it as the user wrote it."""
        cell = self.columns[field][index]
        shown = "missing" if cell is None else show(cell)
        return Problem(int(self.rows[index]), field, f"{field} is {shown}, {text}")

    def label(self, row: int) -> str:
        name = self.row_name.format(row)
        if "id" not in self.columns:
            return name
        cell = self.columns["id"][self.rows.searchsorted(row)]
        return name if cell is None or cell == "" else f"{name} (id {show(cell)})"

    def error(self, problems: Sequence[Problem], headline: str = "") -> InvalidInput:
        """Build the error for `problems`, spelling out only the first few."""
        faults = [
            Fault(f"{self.label(row)}: {text}", field, row)
            for row, field, text in problems[:MAX_FAULTS_LISTED]
        ]
        lines = [headline] if headline else []
        lines += [fault.message for fault in faults[:MAX_FAULTS_IN_MESSAGE]]
        if len(problems) > MAX_FAULTS_IN_MESSAGE:
            lines.append(f"... and {len(problems) - MAX_FAULTS_IN_MESSAGE:,} more.")
        return InvalidInput("\n".join(lines), faults)


def as_cells(values: Sequence[object]) -> Cells:
    # np.array would unpack nested lists into further dimensions.
    return np.fromiter(values, dtype=object, count=len(values))


def show(value: object) -> str:
    """Quote a user's value in a message: short, on one line, whatever it holds."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case int() if value.bit_length() > 128:
            return "a very long number"
        case float() if value != value:
            return "NaN"
        case int() | float():
            return str(value).removesuffix(".0")
        case str() if len(value) > MAX_CHARACTERS_SHOWN:
            return repr(value[:MAX_CHARACTERS_SHOWN] + "...")
        case str():
            return repr(value)
        case dict():
            return "an object"
        case _:
            return f"a {type(value).__name__}"
