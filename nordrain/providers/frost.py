"""MET Norway's Frost, which names a day by its end and lists positions apart from values."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass, field

from nordrain.providers.positions import Position
from nordrain.providers.reading import Reading, quality_flags, read_rows
from nordrain.providers.values import Json, as_moment, as_number, json_document, readable

ELEMENT = "sum(precipitation_amount P1D)"
TIME_OFFSET = "PT6H"
"""The same element with PT18H runs from evening to evening."""
WRONG = 7
"""The only quality that rejects a value. Lower ones are degrees of doubt."""


@dataclass(frozen=True)
class Station:
    id: str
    country: str | None
    position: Position | None
    name: str | None = field(default=None, compare=False)


def parse_series(content: bytes) -> list[str]:
    """Read the ids of the stations in an answer from `availableTimeSeries`."""
    rows = json_document(content, "data", "Frost's list of time series")["data"]
    return sorted(set(readable(rows, _station_id)))


def parse_sources(content: bytes) -> list[Station]:
    def station(row: Json) -> Station:
        position = Position.of_geojson(row.get("geometry"), row.get("masl"))
        name = str(row["name"]) if row.get("name") else None
        return Station(str(row["id"]), row.get("countryCode"), position, name)

    return list(readable(json_document(content, "data", "Frost's stations")["data"], station))


def parse_observations(content: bytes) -> list[Reading]:
    """Read one value for each station and day, without positions. Other elements are ignored."""
    rows = json_document(content, "data", "Frost's observations")["data"]
    # A station can have several sensors and series. The first usable one is its reading.
    observations = sorted(
        (pair for row in rows for pair in _observations(row)), key=lambda pair: _rank(*pair)
    )
    chosen: dict[tuple[str, dt.date | None], Reading] = {}
    for reading in read_rows(observations, _parse_observation):
        key = reading.station, reading.date
        if key not in chosen or (chosen[key].amount_mm is None and reading.amount_mm is not None):
            chosen[key] = reading
    return list(chosen.values())


def list_elements(content: bytes) -> list[str]:
    """Name what an answer holds, as in "sum(precipitation_amount P1D) at PT6H"."""
    rows = json_document(content, "data", "Frost's observations")["data"]
    return sorted(
        {
            f"{each['elementId']!s:.60} at {each.get('timeOffset')!s:.10}"
            for row in rows
            for _, each in _observations(row)
            if "elementId" in each
        }
    )


def _observations(row: object) -> list[tuple[Json, Json]]:
    """Pair a row with each of its observations. A broken row gives a pair that cannot be read."""
    if isinstance(row, dict) and isinstance(row.get("observations"), list):
        return [(row, each if isinstance(each, dict) else {}) for each in row["observations"]]
    return [({}, {})]


def _rank(row: Json, observation: Json) -> tuple[str, str]:
    return str(row.get("sourceId")), str(observation.get("timeSeriesId", 0))


def _station_id(row: Json) -> str:
    """`SN18700:0` is sensor 0 of the station SN18700."""
    return row["sourceId"].partition(":")[0]


def _parse_observation(pair: tuple[Json, Json]) -> Iterator[Reading]:
    row, observation = pair
    if (observation["elementId"], observation.get("timeOffset")) != (ELEMENT, TIME_OFFSET):
        return
    date, quality = as_moment(row["referenceTime"]).date(), observation.get("qualityCode")
    reading = Reading(_station_id(row), date, flags=quality_flags(quality))
    value = observation.get("value")
    if as_number(quality) == WRONG:
        yield reading.dropped(f"MET Norway rejects {value!s:.20} mm")
    elif as_number(value) == -1:
        # Frost turns the code for dry into 0 itself, so one that is left cannot be trusted.
        yield reading.dropped("-1 can mean either dry or not read")
    else:
        yield reading.with_amount(value)
