"""One run: its inputs' scale, its server, and the figures so far."""

import math
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.speed.doors import Server, serving
from benchmarks.speed.measuring import Figures

QUICK_DIVISOR = 20
QUICK_RESOLUTION_KM = 25


class Run(ExitStack):
    def __init__(self, folder: Path, seed: int, quick: bool) -> None:
        super().__init__()
        self.folder, self.seed, self.quick = folder, seed, quick
        self.figures: dict[str, Figures] = {}
        """By row, then by column. A row's name is unique among all the tables."""
        self.failures: list[str] = []
        self._random = np.random.default_rng(seed)

    def random(self) -> np.random.Generator:
        """A stream of its own, which may go to another process."""
        return self._random.spawn(1)[0]

    def count(self, full: int) -> int:
        return math.ceil(full / QUICK_DIVISOR) if self.quick else full

    def resolution_km(self, full: int = 1) -> int:
        return QUICK_RESOLUTION_KM if self.quick else full

    def budget_s(self, full: float = 0.3) -> float:
        """For how long a case is repeated."""
        return 0 if self.quick else full

    @cached_property
    def server(self) -> Server:
        return self.enter_context(serving(self.folder))

    @contextmanager
    def surviving(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception:
            self.failures.append(name)
            traceback.print_exc()

    def measure(self, row: str, door: str, work: Callable[..., Figures], *given: object) -> None:
        """Put what `work` returns into the row, in columns named by the door and the unit."""
        print(f"  {row}: {door}", file=sys.stderr)
        figures = {"ms": math.nan}
        with self.surviving(f"{row} ({door})"):
            figures = work(*given)
        named = {f"{door} {unit}".strip(): value for unit, value in figures.items()}
        self.figures.setdefault(row, {}).update(named)

    @contextmanager
    def table(self, title: str, caption: str) -> Iterator[None]:
        """Print the rows that are measured in the block, even if it is cut short."""
        before = len(self.figures)
        try:
            yield
        finally:
            rows = dict(list(self.figures.items())[before:])
            found = dict.fromkeys(column for figures in rows.values() for column in figures)
            columns = sorted(found, key=lambda column: column.endswith("MB"))
            lines = [[row, *(written(rows[row].get(name)) for name in columns)] for row in rows]
            print_table(title, caption, ["", *columns], lines)


def written(value: float | None) -> str:
    if value is None:
        return ""
    if math.isnan(value):
        return "failed"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_table(title: str, caption: str, header: list[str], lines: Iterable[list[str]]) -> None:
    rows = [f"| {' | '.join(cells)} |" for cells in (header, *lines)]
    rule = "|---" * len(header) + "|"
    print(f"## {title}\n\n{caption}\n", rows[0], rule, *rows[1:], "", sep="\n", flush=True)
