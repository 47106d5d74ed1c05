"""Gauge readings by day: one JSON file each, with what was dropped and how each source fared."""

import datetime as dt
import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import orjson
from filelock import FileLock

from ingest.day_files import day_path, stored_dates
from nordrain.errors import NordrainError
from nordrain.files import remove_leftovers, write_atomically
from nordrain.gauges import Gauges
from nordrain.providers import PROVIDERS
from nordrain.providers.positions import Position
from nordrain.providers.reading import Reading

FORMAT_VERSION = 1
LOCK_TIMEOUT_S = 60

State = Literal["present", "partial", "kept", "missing", "skipped"]

log = logging.getLogger(__name__)


class ReadingsError(NordrainError):
    """A day of readings cannot be read or written."""


class DamagedDay(ReadingsError):
    """A day's file is not what was written."""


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


@dataclass(frozen=True)
class ReadingStore:
    """Days of readings under `directory`. Readers need no lock, since a file is replaced whole."""

    directory: Path

    def dates(self) -> list[dt.date]:
        """The stored days, oldest first. Each has at least one reading."""
        return sorted(stored_dates(self.directory, ".json"))

    def __contains__(self, date: dt.date) -> bool:
        return self.path(date).exists()

    def path(self, date: dt.date) -> Path:
        return day_path(self.directory, date, ".json")

    def read(self, date: dt.date) -> GaugeDay:
        path = self.path(date)
        try:
            return _decode(orjson.loads(path.read_bytes()), path)
        except FileNotFoundError:
            raise ReadingsError(f"No gauge readings are stored for {date}. Ingest it.") from None
        except OSError as error:
            raise ReadingsError(f"{path} cannot be read: {error.strerror}.") from error
        except (AttributeError, LookupError, TypeError, ValueError):
            raise DamagedDay(f"{path} is damaged. Ingest {date} again to replace it.") from None

    def update(
        self, date: dt.date, deliveries: Mapping[str, Delivery], fetched_at: dt.datetime
    ) -> tuple[GaugeDay, bool]:
        """Lay deliveries over the stored day. Return the day, and whether its checksum changed.

        A day without a single reading is returned but not stored.
        """
        path = self.path(date)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.directory / ".lock", timeout=LOCK_TIMEOUT_S):
                before = self._stored(date) or GaugeDay(date, fetched_at, {})
                merged = {
                    name: _merge(name, before.sources.get(name), delivery)
                    for name, delivery in deliveries.items()
                }
                day = GaugeDay(date, fetched_at, dict(sorted({**before.sources, **merged}.items())))
                remove_leftovers(path.parent)
                if day.count:
                    write_atomically(path, orjson.dumps(_encode(day)))
        except OSError as error:
            raise ReadingsError(
                f"{path} cannot be written: {error.strerror or error}. The stored days are "
                "intact. Check the free space and the permissions there, and ingest again."
            ) from error
        return day, day.checksum != before.checksum

    def _stored(self, date: dt.date) -> GaugeDay | None:
        try:
            return self.read(date) if date in self else None
        except DamagedDay:
            log.warning("%s is damaged, and is being replaced.", self.path(date))
            return None


def gauge_days(data_dir: Path) -> ReadingStore:
    return ReadingStore(data_dir / "readings")


def _merge(name: str, stored: SourceDay | None, delivery: Delivery) -> SourceDay:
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


def _encode(day: GaugeDay) -> dict[str, object]:
    def row(reading: Reading) -> dict[str, object]:
        value = {"fault": reading.fault} if reading.fault else {"amount_mm": reading.amount_mm}
        about = {"position": reading.position, "flags": reading.flags}
        return {"station": reading.station, **value, **about}

    return {
        "format_version": FORMAT_VERSION,
        "date": day.date,
        "fetched_at": day.fetched_at,
        "sources": {
            name: {
                "state": source.state,
                "note": source.note,
                "readings": [row(reading) for reading in source.readings],
                "dropped": [row(reading) for reading in source.dropped],
            }
            for name, source in day.sources.items()
        },
    }


def _decode(document: dict[str, Any], path: Path) -> GaugeDay:
    if (version := document["format_version"]) != FORMAT_VERSION:
        raise ReadingsError(
            f"{path} has format version {version}, and this nordrain reads version "
            f"{FORMAT_VERSION}. Upgrade nordrain."
        )
    date = dt.date.fromisoformat(document["date"])

    def reading(row: dict[str, Any]) -> Reading:
        position = row["position"] and Position(**row["position"])
        return Reading(**{**row, "date": date, "position": position, "flags": tuple(row["flags"])})

    sources = {
        name: SourceDay(
            source["state"],
            source["note"],
            tuple(map(reading, source["readings"])),
            tuple(map(reading, source["dropped"])),
        )
        for name, source in document["sources"].items()
    }
    return GaugeDay(date, dt.datetime.fromisoformat(document["fetched_at"]), sources)
