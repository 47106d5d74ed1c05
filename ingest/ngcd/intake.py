"""The one way from an NGCD file into the archive, for downloads and a user's files alike."""

import datetime as dt
import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass

import xarray as xr

from ingest.archive import NgcdDays, RefusedDay
from ingest.ngcd.entries import Entry
from ingest.ngcd.files import FileName
from ingest.ngcd.product import day_dataset
from ingest.ngcd.reports import IngestReport
from ingest.ngcd_amounts import BadFile

logger = logging.getLogger(__name__)


@dataclass
class Intake:
    """Stores the good files, and reports the others: one bad file never stops the rest."""

    store: NgcdDays
    report: IngestReport

    def take(self, entries: Iterable[Entry]) -> None:
        # One day is compressed and written while the next is read, and no more are in memory.
        with ThreadPoolExecutor(1) as writer:
            writing: Future[None] | None = None
            for day in self._checked_days(entries):
                if writing:
                    writing.result()
                writing = writer.submit(self._publish, *day)
            if writing:
                writing.result()

    def identify(self, entry: Entry) -> FileName:
        return FileName.parse(entry.name)

    def origin(self, entry: Entry) -> dict[str, str]:
        """What the day's record says about where it came from."""
        return {"source": "import", "path": str(entry.path.resolve())}

    def refuse(self, label: str, error: Exception) -> None:
        self.report.problems.append(f"Refused {label}: {str(error).rstrip('.')}.")

    def _checked_days(
        self, entries: Iterable[Entry]
    ) -> Iterator[tuple[Entry, FileName, xr.Dataset]]:
        for entry in entries:
            if not entry.could_be_precipitation:
                self.report.ignored.append(entry.label)
                continue
            try:
                name = self.identify(entry)
                self.store.check_edition(name.date, name.edition)
                if self.store.lacks(name.date, name.edition):
                    yield entry, name, day_dataset(name.date, entry.amounts_mm(name.date))
                else:
                    self.report.unchanged.append(name.date)
            except (BadFile, RefusedDay) as error:
                self.refuse(entry.label, error)

    def _publish(self, entry: Entry, name: FileName, dataset: xr.Dataset) -> None:
        info = {
            **asdict(name.edition),
            **self.origin(entry),
            "file": entry.name,
            "stored_at": f"{dt.datetime.now(dt.UTC):%Y-%m-%dT%H:%M:%SZ}",
        }
        try:
            self.store.publish(name.date, dataset, info)
        except RefusedDay as error:  # a better day was stored while this one was being read
            self.refuse(entry.label, error)
        else:
            self.report.stored.append(name.date)
            logger.info("Stored NGCD for %s, %s", name.date, name.edition)
