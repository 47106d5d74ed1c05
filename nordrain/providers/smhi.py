"""SMHI's parameter 5, daily precipitation, which names a day by its start."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from nordrain.errors import InvalidInput
from nordrain.providers.days import DAY, Span
from nordrain.providers.positions import FOREVER, Position, Stay, position_on
from nordrain.providers.reading import Reading, quality_flags, read_rows
from nordrain.providers.values import Json, as_moment, json_document, readable

PARAMETER = "5"
REJECTED = "R"
"""Y is kept. It stands for unchecked as well as suspect, and most recent days have it."""
STATION_HEADING, PARAMETER_HEADING = "Stationsnamn", "Parameternamn"
MAX_ROWS_ABOVE_VALUES = 100

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_COLUMNS = ["Representativt dygn", "Nederbördsmängd", "Kvalitet"]
_STAYS_HEADING = "Tidsperiod (fr.o.m)"
_HEADINGS = (STATION_HEADING, PARAMETER_HEADING, _STAYS_HEADING)
# How a spreadsheet in Norway or Finland saves a time again.
_DAY_FIRST = re.compile(r"(\d\d?)\.(\d\d?)\.(\d{4})(?: (\d\d?)[.:](\d\d).*)?", re.ASCII)
_CURE = f"Download parameter {PARAMETER}, Nederbördsmängd (dygn)."


@dataclass(frozen=True)
class Station:
    id: str
    opened: dt.datetime
    closed: dt.datetime


def parse_stations(content: bytes) -> list[Station]:
    """Read the list of every station that has ever measured the parameter."""

    def station(row: Json) -> Station:
        closed = FOREVER if row.get("active") else _moment(row["to"])
        return Station(str(int(row["id"])), _moment(row["from"]), closed)

    rows = json_document(content, "station", "SMHI's list of stations")["station"]
    return list(readable(rows, station))


def parse_json(content: bytes, span: Span) -> list[Reading]:
    """Read the days of `span` from one station's `data.json`."""
    kind = "SMHI's daily precipitation"
    document = json_document(content, "value", kind)
    match document:
        case {"parameter": {"key": key}, "station": {"key": station}, "position": [*positions]}:
            if str(key) != PARAMETER:
                raise InvalidInput(f"This is not {kind}: its parameter is not {PARAMETER}. {_CURE}")
        case _:
            raise InvalidInput(f"This is not {kind}: it names no parameter, station or position.")

    if len(positions) > MAX_ROWS_ABOVE_VALUES:
        raise InvalidInput(f"This is not {kind}: no station has had {len(positions):,} positions.")

    def stay(row: Json) -> Stay:
        # The station's own "height" is that of the gauge above the ground.
        position = Position.of(row["latitude"], row["longitude"], row.get("height"))
        return Stay(_moment(row["from"]), _moment(row["to"]), position)

    rows = (
        [row.get("ref"), row.get("value"), row.get("quality")] if isinstance(row, dict) else []
        for row in document["value"]
    )
    return _readings(str(station), list(readable(positions, stay)), rows, span)


def parse_csv(content: bytes, span: Span) -> list[Reading]:
    """Read the days of `span` from one station's `data.csv`."""
    # Files can start with two byte-order marks, and a stray quote must not swallow later rows.
    lines = content.decode(errors="replace").lstrip("\ufeff").splitlines()
    return parse_rows((line.split(";") for line in lines), span)


def parse_rows(cells: Iterable[list[str]], span: Span) -> list[Reading]:
    """Read the rows of a `data.csv`: headed blocks about the station, then its values."""
    rows = (row for row in cells if any(row[:5]))
    blocks: dict[str, list[list[str]]] = {heading: [] for heading in _HEADINGS}
    block: list[list[str]] = []
    for row in islice(rows, MAX_ROWS_ABOVE_VALUES):
        if row[0] in blocks:
            block = blocks[row[0]]
        elif row[2:5] != _COLUMNS:
            block.append(row)
        elif station := next(readable(blocks[STATION_HEADING], lambda row: row[1]), None):
            stays = list(readable(blocks[_STAYS_HEADING], _csv_stay))
            return _readings(station, stays, _values(rows), span)
    cause = f"it lacks a station, or the columns {', '.join(_COLUMNS)}"
    if (about := blocks[PARAMETER_HEADING]) and "summa 1 dygn" not in " ".join(about[0]):
        cause = f"it holds {', '.join(about[0][:2])!r:.100}"
    raise InvalidInput(f"This is not SMHI's daily precipitation: {cause}. {_CURE}")


def _values(rows: Iterable[list[str]]) -> Iterator[list[str]]:
    for row in rows:
        if row[0] == PARAMETER_HEADING:
            raise InvalidInput("This is several of SMHI's files joined. Give each as its own file.")
        yield row[2:5]


def _time(text: str) -> dt.datetime:
    if not (match := _DAY_FIRST.fullmatch(text)):
        return as_moment(text)
    day, month, year, hour, minute = map(int, match.groups("0"))
    return dt.datetime(year, month, day, hour, minute, tzinfo=dt.UTC)


def _csv_stay(row: Sequence[str]) -> Stay:
    start, end, height_m, lat, lon = row[:5]
    return Stay(_time(start), _time(end), Position.of(lat, lon, height_m))


def _moment(epoch_ms: float) -> dt.datetime:
    return _EPOCH + dt.timedelta(milliseconds=epoch_ms)


def _readings(
    station: str, stays: Sequence[Stay], rows: Iterable[Sequence[object]], span: Span
) -> list[Reading]:
    """Turn rows of label, value and quality into readings, and the gaps into missing ones."""
    dates: set[dt.date] = set()

    def parse(row: Sequence[object]) -> Iterator[Reading]:
        label, value, quality = row
        date = _time(str(label)).date() + DAY
        dates.add(date)
        if date in span:
            reading = Reading(station, date, None, position_on(stays, date), quality_flags(quality))
            if quality == REJECTED:
                yield reading.dropped(f"SMHI rejects {value!s:.20} mm")
            else:
                yield reading.with_amount(value)

    readings = list(read_rows(rows, parse, station))
    if not dates:
        return readings
    # SMHI withdraws a value by leaving its row out, so a gap inside the series is news too.
    covered = Span(max(min(dates), span.first), min(max(dates), span.last))
    return readings + [Reading(station, date) for date in covered if date not in dates]
