"""Readings that wait on disk, since they arrive by station and are stored by day."""

import datetime as dt
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

import orjson

from ingest.feeds.client import SourceDown
from nordrain.providers.positions import Position
from nordrain.providers.reading import Reading


class Spool:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute(
            "CREATE TABLE readings (date, source, station, rest, "
            "PRIMARY KEY (date, source, station)) WITHOUT ROWID"
        )

    def add(self, source: str, readings: Iterable[Reading]) -> None:
        """Add readings. Of two for one station and day, the later one stays."""
        rows = (
            (
                str(each.date),
                source,
                each.station,
                orjson.dumps([each.amount_mm, each.position, each.flags, each.fault]),
            )
            for each in readings
        )
        try:
            with self._database:
                self._database.executemany("REPLACE INTO readings VALUES (?, ?, ?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise SourceDown(
                f"Its readings do not fit in a temporary file ({error}). "
                "Point TMPDIR at a disk with room, or ingest fewer days at a time."
            ) from None

    def read(self, source: str, date: dt.date) -> list[Reading]:
        rows = self._database.execute(
            "SELECT station, rest FROM readings WHERE date = ? AND source = ?", (str(date), source)
        )
        readings = []
        for station, rest in rows:
            amount_mm, position, flags, fault = orjson.loads(rest)
            position = position and Position(**position)
            readings.append(Reading(station, date, amount_mm, position, tuple(flags), fault))
        return readings


@contextmanager
def open_spool() -> Iterator[Spool]:
    # An empty name gives a temporary file, which is gone even if the process is killed.
    with closing(sqlite3.connect("")) as database:
        yield Spool(database)
