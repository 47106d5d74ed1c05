"""The stored days as a long-lived process sees them: the last used in memory, and never stale."""

import datetime as dt
import threading
from typing import NamedTuple

from cachetools import LRUCache

from ingest.archive import NoSuchDay, analysis_days
from ingest.archive.days import NONE_YET, Day, read_day, read_summary
from ingest.readings import gauge_days
from nordrain.gauges import Gauges
from nordrain.stored.day import StoredDay
from nordrain.stored.summary import Summary
from service.settings import Settings

MAX_SUMMARIES = 1024


class Edition(NamedTuple):
    """A day's file as it is now. When the worker rewrites the day, that is another edition."""

    date: dt.date
    written_ns: int
    size_bytes: int


class StoredDays:
    """Safe to share by threads. `edition` and the `held_*` methods read no file and never wait."""

    def __init__(self, settings: Settings) -> None:
        self.maps = analysis_days(settings.data_dir)
        self._readings = gauge_days(settings.data_dir)
        room_bytes = settings.loaded_days_bytes
        self._days: LRUCache[Edition, StoredDay] = LRUCache(
            room_bytes, getsizeof=lambda day: min(day.nbytes, room_bytes)
        )
        self._summaries: LRUCache[Edition, Summary] = LRUCache(MAX_SUMMARIES)
        self._holding, self._loading = threading.Lock(), threading.Lock()

    def gauges(self, day: Day) -> Gauges:
        """A day's public gauges, suspect ones too, with their credits. Raises NoSuchDay."""
        if day == "latest":
            # Without a worker there are no maps, but `nordrain ingest gauges` may have run.
            if not (dates := self.maps.dates() or self._readings.dates()):
                raise NoSuchDay(NONE_YET)
            day = dates[-1]
        if day not in self._readings:
            raise _not_stored(day)
        return self._readings.read(day).gauges()

    def edition(self, date: dt.date) -> Edition:
        """Raises NoSuchDay."""
        try:
            file = self.maps.path(date).stat()
        except FileNotFoundError:
            raise _not_stored(date) from None
        return Edition(date, file.st_mtime_ns, file.st_size)

    def held_summary(self, edition: Edition) -> Summary | None:
        with self._holding:
            return self._summaries.get(edition)

    def summary(self, edition: Edition) -> Summary:
        summary = read_summary(self.maps, edition.date)
        with self._holding:
            self._summaries[edition] = summary
        return summary

    def held_day(self, edition: Edition) -> StoredDay | None:
        with self._holding:
            return self._days.get(edition)

    def day(self, edition: Edition) -> StoredDay:
        if day := self.held_day(edition):
            return day
        # A map asks for many tiles of a new day at once, and one load should serve them all.
        with self._loading:
            day = self.held_day(edition) or read_day(self.maps, edition.date)
            with self._holding:
                self._days[edition] = day
        return day


def _not_stored(date: dt.date) -> NoSuchDay:
    return NoSuchDay(f"{date} is not among the stored days.")
