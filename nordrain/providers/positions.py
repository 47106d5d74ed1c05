"""Where a gauge stands, and where it stood before it was moved."""

import datetime as dt
import math
from collections.abc import Sequence
from dataclasses import dataclass

from nordrain.gauges.ranges import HIGHEST_M, LOWEST_M
from nordrain.providers.days import end_of
from nordrain.providers.values import as_number

FOREVER = dt.datetime.max.replace(tzinfo=dt.UTC)


@dataclass(frozen=True, slots=True)
class Position:
    lat: float
    lon: float
    elevation_m: float | None = None

    @classmethod
    def of(cls, lat: object, lon: object, elevation_m: object = None) -> "Position | None":
        """Read a provider's cells. An impossible height is unknown, and costs no reading."""
        north, east, height_m = as_number(lat), as_number(lon), as_number(elevation_m)
        if not math.isfinite(north + east):
            return None
        return cls(north, east, height_m if LOWEST_M <= height_m <= HIGHEST_M else None)

    @classmethod
    def of_geojson(cls, geometry: object, elevation_m: object = None) -> "Position | None":
        match geometry:
            case {"coordinates": [lon, lat, *_]}:
                return cls.of(lat, lon, elevation_m)
        return None


@dataclass(frozen=True)
class Stay:
    """A time that a gauge spent at one position."""

    start: dt.datetime
    end: dt.datetime
    position: Position | None


def position_on(stays: Sequence[Stay], date: dt.date) -> Position | None:
    known = [stay for stay in stays if stay.position]
    return stay_on(known, date).position if known else None


def stay_on(stays: Sequence[Stay], date: dt.date) -> Stay:
    """Where the gauge stood when it was read, at the end of the day.

    Providers' lists have gaps and overlaps. The stay nearest in time fills a gap, and the later
    of two that overlap is the move that was made.
    """
    read_at = end_of(date)

    def remoteness(stay: Stay) -> tuple[dt.timedelta, dt.timedelta]:
        return max(stay.start - read_at, read_at - stay.end, dt.timedelta(0)), read_at - stay.start

    return min(stays, key=remoteness)
