"""One day of gauge readings: what was dropped, how each source fared, and how news is merged."""

import datetime as dt
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import orjson

from nordrain.gauges import Gauges
from nordrain.providers import PROVIDERS
from nordrain.providers.reading import Reading

State = Literal["present", "partial", "kept", "missing", "skipped"]


@dataclass(frozen=True)
class Delivery:
    """What one fetch brought from one source for one day."""

    readings: Sequence[Reading] = ()
    problem: str | None = None
    """Why some readings, or all, could not be fetched."""
    skipped: bool = False
    """Whether the source was not asked. `problem` says why."""


@dataclass(frozen=True)
class SourceDay:
    """One source's share of a day."""

    state: State
    """How the last fetch went: see docs/feeds.md."""
    note: str | None = None
    """For every state but `present`, what is lacking and why, in words for an operator."""
    readings: tuple[Reading, ...] = ()
    """Those with an amount and a position, in the order of their stations."""
    dropped: tuple[Reading, ...] = ()


@dataclass(frozen=True)
class GaugeDay:
    date: dt.date
    fetched_at: dt.datetime
    sources: Mapping[str, SourceDay]

    @property
    def count(self) -> int:
        return sum(len(source.readings) for source in self.sources.values())

    @property
    def credits(self) -> list[str]:
        """What anything made from these readings must show."""
        return [PROVIDERS[name].credit for name, source in self.sources.items() if source.readings]

    @property
    def checksum(self) -> str:
        """Names all that an analysis depends on, which flags and states are no part of."""
        return hashlib.sha256(orjson.dumps(self.observations())).hexdigest()[:16]

    def observations(self) -> list[dict[str, object]]:
        """The readings as a request's `observations`, with ids such as `smhi:98230`."""
        return [
            {
                "id": f"{name}:{reading.station}",
                "lat": reading.position.lat,
                "lon": reading.position.lon,
                "elevation_m": reading.position.elevation_m,
                "precipitation_mm": reading.amount_mm,
            }
            for name, source in sorted(self.sources.items())
            for reading in source.readings
            if reading.position
        ]

    def gauges(self) -> Gauges:
        """The day for `Downscaler`. Its warnings name absent countries and dropped readings."""
        gauges = Gauges.from_table(self.observations(), date=self.date)
        # Notes speak of the operator's set-up, and warnings go to whoever asks for the map.
        absent = [
            f"{PROVIDERS[name].country} has no gauges on this day."
            for name, source in self.sources.items()
            if not source.readings
        ]
        dropped = [
            f"{name}:{reading.station} is left out: {reading.fault}."
            for name, source in self.sources.items()
            for reading in source.dropped
        ]
        warnings = (*absent, *dropped, *gauges.warnings)
        return replace(gauges, warnings=warnings, credits=tuple(self.credits))


def merge(name: str, stored: SourceDay | None, delivery: Delivery) -> SourceDay:
    """A station's news replaces what is stored of it. Its silence changes nothing."""
    provider, stored = PROVIDERS[name], stored or SourceDay("missing")
    news = [reading.placed() for reading in delivery.readings]
    problem = delivery.problem or f"{provider.title} has no usable reading for the day."
    # An answer without one usable value is likelier an outage than a withdrawal of them all.
    if stored.readings and all(reading.amount_mm is None for reading in news):
        note = f"{provider.country}'s readings are from an earlier fetch. {problem}"
        return replace(stored, state="kept", note=note)

    by_station = {each.station: each for each in (*stored.readings, *stored.dropped, *news)}
    rows = [by_station[station] for station in sorted(by_station)]
    readings = tuple(row for row in rows if row.amount_mm is not None)
    dropped = tuple(row for row in rows if row.fault)
    if not readings:
        state: State = "skipped" if delivery.skipped else "missing"
        return SourceDay(state, f"{provider.country} has no gauges. {problem}", (), dropped)
    if delivery.problem:
        note = f"{provider.country} may lack some gauges. {problem}"
        return SourceDay("partial", note, readings, dropped)
    return SourceDay("present", None, readings, dropped)
