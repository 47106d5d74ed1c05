"""A day's rows as they were given, before any was left out or merged."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from nordrain.gauges.merging import Indices
from nordrain.gauges.table import Cells, Table, as_cells
from nordrain.geography.projection import Floats

LEFT_OUT = -1


@dataclass(frozen=True)
class GaugeRows:
    """One entry for each input row of the day, in the input's order."""

    ids: Cells
    """Text, or None."""
    lat: Floats
    """NaN where missing or unreadable. A row that was left out may lie outside Europe."""
    lon: Floats
    amount_mm: Floats
    """As given, traces included. NaN if the row was left out."""
    elevation_m: Floats
    gauge: Indices
    """The index of the gauge that the row went into, or LEFT_OUT."""
    why_left_out: Cells
    """A sentence, or None for a row that was used."""
    ids_as_given: Cells
    """As `ids`, but a whole number stays one. For answers."""

    def __len__(self) -> int:
        return len(self.gauge)

    @classmethod
    def concatenate(cls, parts: Sequence["GaugeRows"]) -> "GaugeRows":
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def ids_as_given(table: Table, texts: Cells) -> Cells:
    """Put whole numbers back among the ids of all a table's rows. A file's cells are all text."""

    def as_given(cell: object, text: str | None) -> str | int | None:
        # pandas turns whole ids with a gap into floats. JSON writers stop at 64 bits.
        if text and isinstance(cell, int | float | np.integer) and -(2**63) < cell < 2**63:
            return text if cell % 1 else int(cell)
        return text

    return as_cells(list(map(as_given, table.columns["id"].tolist(), texts)))
