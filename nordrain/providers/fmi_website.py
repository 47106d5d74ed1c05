"""The table that FMI's "Download observations" page gives, in Finnish, Swedish or English."""

import datetime as dt
import re
from collections.abc import Iterator

from nordrain.errors import InvalidInput
from nordrain.gauges.spellings import field_named
from nordrain.gauges.table import ELEVATION
from nordrain.providers import fmi
from nordrain.providers.days import DAY, Span
from nordrain.providers.positions import Position
from nordrain.providers.reading import Reading, read_rows
from nordrain.providers.values import as_number

MISSING = "-"

_HEADINGS = ("sademäärä [mm]", "nederbördsmängd [mm]", "precipitation amount [mm]")
# Shorter periods can have the same heading. Days are stamped 00 UTC, or that in Finnish time.
_DAY_STAMP = re.compile(r"(0?[023][:.]00([:.]00)?)?")
_CURE = 'Download "Precipitation amount" under "Daily observations" (Vuorokausihavainnot).'


def parse_rows(rows: Iterator[list[str]], span: Span) -> list[Reading]:
    """Read the header and the rows below it. Stations have names, and no ids or positions."""
    header = next(rows)
    fields = [field_named(heading) for heading in header]
    amounts = [at for at, heading in enumerate(header) if heading.casefold() in _HEADINGS]
    if "id" not in fields:
        raise InvalidInput(f"This file from FMI is of an older kind, with no station. {_CURE}")
    if not amounts or "day" not in fields:
        raise InvalidInput(f"This file from FMI has no daily precipitation. {_CURE}")
    stamps: set[str] = set()

    def parse(cells: list[str]) -> Iterator[Reading]:
        if any(cells[len(header) :]):
            raise ValueError("a bare decimal comma has shifted the cells")
        row, value = dict(zip(fields, cells, strict=False)), cells[amounts[0]]
        if value not in ("", MISSING):  # temperatures can have a row of their own, at 06 UTC
            stamps.add(row.get("time", ""))
        date = dt.date(*(int(as_number(row[part])) for part in ("year", "month", "day"))) + DAY
        position = Position.of(row.get("lat"), row.get("lon"), row.get(ELEVATION))  # if added
        reading = Reading(row["id"], date, position=position)
        if date in span:
            yield reading if value == MISSING else fmi.with_value(reading, value)

    readings = list(read_rows((cells for cells in rows if cells != header), parse))
    if not all(map(_DAY_STAMP.fullmatch, stamps)):
        raise InvalidInput(f"This file from FMI has sums over hours or minutes, not days. {_CURE}")
    return readings
