"""DMI's hourly `acc_precip`, summed to gauge days, since its own days end at local midnight."""

import datetime as dt
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nordrain.providers.days import DAY, last_ended
from nordrain.providers.positions import FOREVER, Position, Stay
from nordrain.providers.reading import TRACE, Reading, quality_flags
from nordrain.providers.values import Json, as_moment, as_number, json_document, readable

PARAMETER = "acc_precip"
TRACE_CODE = -0.1
HOURS_IN_A_DAY = 24


@dataclass(frozen=True)
class Station:
    """One record of a station, which gets another whenever it is moved or refitted."""

    id: str
    country: str | None
    stay: Stay


@dataclass(frozen=True, slots=True)
class Hour:
    station: str
    date: dt.date
    """The day that the hour belongs to."""
    start: dt.datetime
    value: float
    """Millimetres, the code for a trace, or NaN."""
    valid: bool
    quality: str
    position: Position | None


def parse_features(content: bytes) -> list[Json]:
    """Read one page of a collection, for `stations` or `hours`."""
    return json_document(content, "features", "a page of DMI's climate data")["features"]


def stations(features: Iterable[Json]) -> list[Station]:
    def station(feature: Json) -> Station:
        about = feature["properties"]
        end = as_moment(about["validTo"]) if about.get("validTo") else FOREVER
        position = Position.of_geojson(feature.get("geometry"), about.get("stationHeight"))
        stay = Stay(as_moment(about["validFrom"]), end, position)
        return Station(str(about["stationId"]), about.get("country"), stay)

    return list(readable(features, station))


def hours(features: Iterable[Json]) -> list[Hour]:
    """Read hourly precipitation. A broken feature leaves its day an hour short."""
    return [hour for hour in readable(features, _hour) if hour]


def sum_days(all_hours: Iterable[Hour]) -> list[Reading]:
    """Sum each station's days. One hour can hold a day's rain, so all 24 must be there."""
    days: dict[tuple[str, dt.date], dict[dt.datetime, Hour]] = defaultdict(dict)
    for hour in all_hours:
        # Keyed by its start, an hour that comes on two pages is counted once.
        days[hour.station, hour.date][hour.start] = hour
    return [
        _sum_day(station, date, [by_start[start] for start in sorted(by_start)])
        for (station, date), by_start in days.items()
    ]


def _hour(feature: Json) -> Hour | None:
    about = feature["properties"]
    if (about["parameterId"], about["timeResolution"]) != (PARAMETER, "hour"):
        return None
    start = as_moment(about["from"]).replace(minute=0, second=0, microsecond=0)
    return Hour(
        station=str(about["stationId"]),
        date=last_ended(start) + DAY,
        start=start,
        value=as_number(about.get("value")),
        valid=about.get("validity") is not False,
        quality=str(about.get("qcStatus") or ""),
        position=Position.of_geojson(feature.get("geometry")),
    )


def _sum_day(station: str, date: dt.date, day: Sequence[Hour]) -> Reading:
    flags = sorted({flag for hour in day for flag in quality_flags(hour.quality)})
    reading = Reading(station, date, None, day[-1].position, tuple(flags))
    values = [hour.value for hour in day if not math.isnan(hour.value)]
    amounts_mm = [value for value in values if value != TRACE_CODE]
    if rejected := sum(not hour.valid for hour in day):
        return reading.dropped(f"DMI rejects {rejected} of the {HOURS_IN_A_DAY} hours")
    if len(values) < HOURS_IN_A_DAY:
        return reading.dropped(f"only {len(values)} of the {HOURS_IN_A_DAY} hours were reported")
    if min(amounts_mm, default=0) < 0:
        return reading.dropped(f"{min(amounts_mm):g} mm in an hour is impossible")
    if TRACE_CODE in values and not any(amounts_mm):
        return reading.with_code(TRACE)
    return reading.with_amount(round(sum(amounts_mm), 2))
