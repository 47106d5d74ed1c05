"""One gauge's report of one day."""

import datetime as dt
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from nordrain.fields import MAX_AMOUNT_MM
from nordrain.geography.projection import in_europe
from nordrain.providers.positions import Position
from nordrain.providers.values import ROW_ERRORS, Row, as_number

DRY, TRACE = "dry", "trace"
"""Flags of a 0 that the provider wrote as a code."""

_NO_VALUE = ("", "nan")


@dataclass(frozen=True, slots=True)
class Reading:
    """A reading is usable if it has an amount, dropped if it has a fault, and otherwise missing."""

    station: str
    date: dt.date | None
    """When the day ends. None for a row that is too broken to say."""
    amount_mm: float | None = None
    position: Position | None = None
    flags: tuple[str, ...] = ()
    fault: str | None = None
    """Why the provider's value cannot be used."""

    def with_amount(self, cell: object) -> "Reading":
        """Take the amount from a provider's cell, unless that is empty or impossible."""
        if cell is None or str(cell).strip().lower() in _NO_VALUE:
            return self
        amount_mm = as_number(cell)
        if math.isnan(amount_mm):
            return self.dropped(f"{cell!r:.40} is not a number")
        if not 0 <= amount_mm <= MAX_AMOUNT_MM:
            return self.dropped(f"{amount_mm:g} mm is impossible")
        return replace(self, amount_mm=abs(amount_mm))  # abs turns -0.0 into 0.0

    def with_code(self, flag: str) -> "Reading":
        return replace(self, amount_mm=0.0, flags=(*self.flags, flag))

    def dropped(self, fault: str) -> "Reading":
        return replace(self, amount_mm=None, fault=fault)

    def placed(self) -> "Reading":
        """Drop an amount that cannot be put on the map."""
        if self.amount_mm is None:
            return self
        if self.position is None:
            return self.dropped("the station has no position")
        lat, lon = self.position.lat, self.position.lon
        if not in_europe(lat, lon):
            return self.dropped(f"lat {lat:g}, lon {lon:g} is outside Europe")
        return self


def quality_flags(code: object) -> tuple[str, ...]:
    return () if code in (None, "") else (f"quality={code!s:.20}",)


def read_rows(
    rows: Iterable[Row], parse: Callable[[Row], Iterable[Reading]], station: str = ""
) -> Iterator[Reading]:
    """Parse rows one by one, so that a broken row costs only itself."""
    for row in rows:
        try:
            yield from parse(row)
        except ROW_ERRORS:
            yield Reading(station, None, fault="a row has no readable station or date")
