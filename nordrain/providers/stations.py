"""A list of stations, which places the readings of files that have no coordinates."""

import datetime as dt
import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from nordrain.errors import InvalidInput
from nordrain.gauges.dates import cell_days
from nordrain.gauges.headers import no_columns
from nordrain.gauges.observations import gauge_schema
from nordrain.gauges.table import AMOUNT, DEFAULT_LIMITS, ELEVATION, Cells, Problem, Schema, Table
from nordrain.gauges.validation import validate
from nordrain.gauges.values import MISSING_WORDS, read_ids
from nordrain.providers import frost
from nordrain.providers.days import DAY
from nordrain.providers.positions import FOREVER, Position, Stay, stay_on

MAX_STAYS = 100
STATIONS_SCHEMA = Schema(
    name="stations",
    required=("lat", "lon"),
    optional=(ELEVATION, "id", "name", "valid_from", "valid_to"),
    max_rows=100_000,
    limit_name="",
)

_ALWAYS = dt.datetime.min.replace(tzinfo=dt.UTC)
_GIVE_STATIONS = (
    "Add columns lat and lon, in degrees, or give `stations`: a table with id or name, lat and "
    "lon, or Frost's sources."
)


class Listing(NamedTuple):
    id: str | None
    name: str | None
    stay: Stay


def from_frost(stations: Iterable[frost.Station]) -> list[Listing]:
    return [Listing(each.id, each.name, Stay(_ALWAYS, FOREVER, each.position)) for each in stations]


def from_table(table: Table) -> list[Listing]:
    """Check a table of stations. A station may have one row for each place where it has stood."""
    if "id" not in table.columns:
        raise InvalidInput("The stations have no column named id or name. Add one.")
    rows = validate(table, STATIONS_SCHEMA).given
    if len(set(rows.ids)) == len(rows):  # none has moved, so its dates need not be readable
        columns = table.columns.items()
        table = replace(table, columns={k: v for k, v in columns if not k.startswith("valid_")})
    starts = _moments(table, "valid_from", _ALWAYS, dt.timedelta(0))
    ends = _moments(table, "valid_to", FOREVER, DAY - dt.timedelta(seconds=1))
    positions = map(Position.of, rows.lat, rows.lon)
    stays = (
        Stay(start, end, at and replace(at, elevation_m=None if math.isnan(height_m) else height_m))
        for start, end, at, height_m in zip(starts, ends, positions, rows.elevation_m, strict=True)
    )
    return list(map(Listing, rows.ids, _names(table), stays))


def _moments(
    table: Table, field: str, default: dt.datetime, time: dt.timedelta
) -> Iterator[dt.datetime]:
    cells = table.columns.get(field, np.full(len(table), None))
    for index, day in enumerate(cell_days(cells).tolist()):
        if day:
            yield dt.datetime.combine(day, dt.time(tzinfo=dt.UTC)) + time
        elif _is_blank(cells[index]):
            yield default
        else:
            raise table.error([table.problem(index, field, "not a date. Write it as YYYY-MM-DD.")])


def _is_blank(cell: object) -> bool:
    return cell is None or str(cell).strip().lower() in MISSING_WORDS


def _names(table: Table) -> Cells:
    return table.columns.get("name", np.full(len(table), None))


def _key(label: object) -> str:
    return " ".join(unicodedata.normalize("NFC", str(label or "")).casefold().split())


class _Unplaced(Exception):
    """The argument says why, and what to do."""


class Stations:
    """Stations by id and by name, in any letter case."""

    def __init__(self, listings: Iterable[Listing]) -> None:
        self._by_id: dict[str, dict[Stay, str]] = defaultdict(dict)
        self._by_name: dict[str, dict[Stay, str]] = defaultdict(dict)
        for id, name, stay in listings:
            for index, key in ((self._by_id, _key(id)), (self._by_name, _key(name))):
                if key:
                    index[key][stay] = _key(id)

    def place(self, table: Table, date: dt.date | None) -> Table:
        """Give each row without coordinates those of its station on its date."""
        blank = np.full(len(table), None)
        known = {field: table.columns.get(field, blank) for field in ("lat", "lon", ELEVATION)}
        ids = read_ids(table)[0]
        if absent := [field for field in ("lat", "lon") if field not in table.columns]:
            if len(absent) == 1 or ids is None or not self._by_id:
                raise _no_coordinates(table, absent)
        elif ids is None or not self._by_id:
            return table

        columns = {field: cells.astype(object) for field, cells in known.items()}
        stamps = table.columns.get("date", table.columns.get("time", blank))
        days, names, problems = cell_days(stamps, date).tolist(), _names(table), []
        found: dict[tuple[str, object], list[Stay]] = {}
        for index in np.flatnonzero(pd.isna(known["lat"]) & pd.isna(known["lon"]) & ~pd.isna(ids)):
            station = ids[index], names[index]
            try:
                if station not in found:
                    found[station] = self._stays(*station)
                position = _position(found[station], days[index] or date)
            except _Unplaced as why:
                if not _is_blank(table.columns[AMOUNT][index]):
                    problems.append(Problem(int(table.rows[index]), "id", str(why)))
                continue
            if position:
                columns["lat"][index], columns["lon"][index] = position.lat, position.lon
                if columns[ELEVATION][index] is None:
                    columns[ELEVATION][index] = position.elevation_m
        return replace(
            table, columns=table.columns | columns, problems=[*table.problems, *problems]
        )

    def _stays(self, id: str, name: object) -> list[Stay]:
        # The only label that either table has counts as its id, and may be a name.
        stays = (
            self._by_id.get(_key(id)) or self._by_name.get(_key(id)) or self._by_id.get(_key(name))
        )
        if not stays:
            raise _Unplaced("it is not among the stations. Add it there, with lat and lon.")
        if len(set(stays.values())) > 1:
            raise _Unplaced("several stations have this name. Name it by its id.")
        if len(stays) > MAX_STAYS:
            raise _Unplaced(f"the stations list it over {MAX_STAYS} times. List each place once.")
        known = [(stay.start, stay.end, at.lat, at.lon) for stay in stays if (at := stay.position)]
        if len(set(known)) > len({each[:2] for each in known}):
            cure = "Keep one, or add columns valid_from and valid_to."
            raise _Unplaced(f"the stations give it several positions at once. {cure}")
        return list(stays)


def _position(stays: list[Stay], date: dt.date | None) -> Position | None:
    if len(stays) == 1:
        return stays[0].position
    if date is None and len({(stay.start, stay.end) for stay in stays}) > 1:
        raise _Unplaced("the station has moved, and the reading has no date. Give `date`.")
    # A stay without coordinates loses a tie, but another time's place is no substitute for it.
    ranked = sorted(stays, key=lambda stay: stay.position is None)
    return stay_on(ranked, date or dt.date.max).position


def _no_coordinates(table: Table, absent: list[str]) -> InvalidInput:
    if "id" in table.columns and len(absent) > 1:
        return InvalidInput(
            f"The readings name their stations, but have no coordinates. {_GIVE_STATIONS}"
        )
    return no_columns(absent, table.headers, gauge_schema(DEFAULT_LIMITS))
