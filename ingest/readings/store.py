"""The days of readings on disk, as one JSON file each."""

import datetime as dt
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock

from ingest.day_files import day_path, stored_dates
from ingest.readings.day import Delivery, GaugeDay, SourceDay, merge
from ingest.wording import other_format
from nordrain.errors import NordrainError
from nordrain.files import remove_leftovers, write_atomically
from nordrain.providers.positions import Position
from nordrain.providers.reading import Reading

FORMAT_VERSION = 1
LOCK_TIMEOUT_S = 60

log = logging.getLogger(__name__)


class ReadingsError(NordrainError):
    """A day of readings cannot be read or written."""


class DamagedDay(ReadingsError):
    """A day's file is not what was written."""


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
                    name: merge(name, before.sources.get(name), delivery)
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
        raise ReadingsError(f"{other_format(path, version, FORMAT_VERSION)} Upgrade nordrain.")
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
