"""The one way from an NGCD file into the archive, for downloads and a user's files alike."""

import datetime as dt
import logging
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ingest.archive import NgcdDays, RefusedDay
from ingest.ngcd.entries import Entry
from ingest.ngcd.files import FileName
from ingest.ngcd.product import day_dataset
from ingest.ngcd.reports import IngestReport
from ingest.ngcd_amounts import BadFile, read_amounts_mm

DAYS_IN_MEMORY = 3

logger = logging.getLogger(__name__)


@dataclass
class Intake:
    """Stores the good files, and reports the others: one bad file never stops the rest."""

    store: NgcdDays
    report: IngestReport

    def take(self, entries: Iterable[Entry]) -> None:
        # The reader's process is the slowest step. It never waits if the next day is unzipped,
        # and the day before is compressed, while it works.
        underway: deque[Future[None]] = deque()
        with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(1) as writer:
            for entry, name, source in self._wanted(entries):
                reading = reader.submit(read_amounts_mm, source, name.date)
                underway.append(writer.submit(self._publish, entry, name, reading))
                if len(underway) == DAYS_IN_MEMORY:
                    underway.popleft().result()
            for day in underway:
                day.result()

    def identify(self, entry: Entry) -> FileName:
        return FileName.parse(entry.name)

    def origin(self, entry: Entry) -> dict[str, str]:
        """What the day's record says about where it came from."""
        return {"source": "import", "path": str(entry.path.resolve())}

    def refuse(self, label: str, error: Exception) -> None:
        self.report.problems.append(f"Refused {label}: {str(error).rstrip('.')}.")

    def _wanted(self, entries: Iterable[Entry]) -> Iterator[tuple[Entry, FileName, bytes | Path]]:
        for entry in entries:
            if not entry.could_be_precipitation:
                self.report.ignored.append(entry.label)
                continue
            try:
                name = self.identify(entry)
                self.store.check_edition(name.date, name.edition)
                if self.store.lacks(name.date, name.edition):
                    yield entry, name, entry.source()
                else:
                    self.report.unchanged.append(name.date)
            except (BadFile, RefusedDay) as error:
                self.refuse(entry.label, error)

    def _publish(self, entry: Entry, name: FileName, reading: Future[NDArray[np.float32]]) -> None:
        info = {
            **asdict(name.edition),
            **self.origin(entry),
            "file": entry.name,
            "stored_at": f"{dt.datetime.now(dt.UTC):%Y-%m-%dT%H:%M:%SZ}",
        }
        # Before the wait, since xarray's first dataset takes as long as the reader's start.
        blank = day_dataset(name.date)
        try:
            dataset = blank.copy(data={"precipitation": reading.result()})
            self.store.publish(name.date, dataset, info)
        # A better day may have been stored while this one was being read.
        except (BadFile, RefusedDay) as error:
            self.refuse(entry.label, error)
        else:
            self.report.stored.append(name.date)
            logger.info("Stored NGCD for %s, %s", name.date, name.edition)
