"""Taking batches through the CDS's queue and into the archive."""

import datetime as dt
import logging
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from ingest.archive import NgcdDays
from ingest.ngcd.catalogue import Batch, Offer, monthly_batches
from ingest.ngcd.cds import BatchTooLarge, Cds, JobFailed, JobLost
from ingest.ngcd.entries import Entry, zip_entries
from ingest.ngcd.files import FileName
from ingest.ngcd.intake import Intake
from ingest.ngcd.jobs import Job, JobFile
from ingest.ngcd.patience import Patience
from ingest.ngcd.reports import IngestReport
from ingest.ngcd_amounts import BadFile
from ingest.wording import describe_days

MAX_OPEN_JOBS = 3
"""The CDS rejects the jobs of an account that has queued too many."""
MAX_FAILED_JOBS = 3
"""In a row. By then the fault is hardly the batch's own, and nothing more is asked for."""

logger = logging.getLogger(__name__)


@dataclass
class _Delivery(Intake):
    """Takes only the files that the batch asked for."""

    job: Job
    arrived: set[dt.date] = field(default_factory=set)

    def identify(self, entry: Entry) -> FileName:
        name, asked = FileName.parse(entry.name), self.job.batch.offer.edition
        if name.date not in self.job.batch.dates:
            raise BadFile("its day was not asked for")
        self.arrived.add(name.date)
        versions = {name.edition.version, asked.version} - {None}
        if name.edition.method != asked.method or len(versions) > 1:
            raise BadFile(f"the request was for {asked.method}, {asked}")
        return FileName(name.date, asked)

    def origin(self, entry: Entry) -> dict[str, str]:
        return {"source": "cds", "job": self.job.id}


class Queue:
    """One run's work. The caller keeps other runs away from the store's job file."""

    def __init__(self, cds: Cds, store: NgcdDays, report: IngestReport, patience: Patience) -> None:
        self._cds, self._store, self._report, self._patience = cds, store, report, patience
        self._saved = JobFile(store.root / "jobs.json")
        self._download = store.root / "download.part"
        self._waiting: deque[Batch] = deque()
        self._open: list[Job] = []
        self._inherited: list[Job] = []
        self._failed_in_a_row = 0

    def fetch(self, wanted: Mapping[dt.date, Offer]) -> None:
        self._resume(wanted)
        underway = {date for job in self._open for date in job.batch.dates}
        self._waiting.extend(monthly_batches({d: wanted[d] for d in wanted.keys() - underway}))
        try:
            self._work()
        finally:
            self._download.unlink(missing_ok=True)
        for batch in (*self._waiting, *(job.batch for job in self._open)):
            self._report.pending += [date for date in batch.dates if date in wanted]

    def _resume(self, wanted: Mapping[dt.date, Offer]) -> None:
        for job in list(self._saved.jobs):
            if any(wanted.get(date) == job.batch.offer for date in job.batch.dates):
                logger.info("Resuming CDS job %s", job.id)
                self._inherited.append(job)
            elif self._is_overdue(job):
                self._saved.forget(job)
        self._open += self._inherited

    def _work(self) -> None:
        patience = self._patience
        progressed_s = time.monotonic()
        end_s = progressed_s + patience.run_s
        self._submit_more()
        while self._open:
            if any(self._advance(job) for job in list(self._open)):
                self._submit_more()
                progressed_s = time.monotonic()
                if progressed_s >= end_s:
                    return
                continue
            now_s = time.monotonic()
            left_s = min(end_s, progressed_s + patience.wait_s) - now_s
            if left_s <= 0:
                return
            # Quick jobs are noticed quickly, and slow ones are not pestered.
            time.sleep(min(1 + (now_s - progressed_s) / 2, patience.poll_s, left_s))

    def _submit_more(self) -> None:
        while (
            self._waiting
            and len(self._open) < MAX_OPEN_JOBS
            and self._failed_in_a_row < MAX_FAILED_JOBS
        ):
            batch = self._waiting.popleft()
            try:
                job = Job(self._cds.submit(batch), batch, time.time())
            except BatchTooLarge:
                if len(batch.dates) == 1:
                    raise
                self._waiting.extendleft(batch.halves())
            except JobFailed as error:
                self._fail("The request", batch, error)
            else:
                self._saved.add(job)
                self._open.append(job)
                logger.info("CDS job %s asks for %s", job.id, describe_days(batch.dates))

    def _advance(self, job: Job) -> bool:
        """Look at the job, and return whether it is now off the list."""
        try:
            if self._cds.is_ready(job.id):
                self._collect(job)
            elif self._is_overdue(job):
                self._cds.cancel(job.id)
                raise JobLost(f"it had not ended after {self._patience.job_s / 3600:g} hours")
            else:
                return False
        except JobFailed as error:
            # Results expire between runs: that is nobody's fault, and worth one more try.
            if isinstance(error, JobLost) and job in self._inherited:
                logger.warning("Replacing CDS job %s: %s", job.id, error)
                self._waiting.appendleft(job.batch)
            else:
                self._fail(f"CDS job {job.id}", job.batch, error)
        self._saved.forget(job)
        self._open.remove(job)
        return True

    def _collect(self, job: Job) -> None:
        self._cds.download(job.id, self._download)
        delivery = _Delivery(self._store, self._report, job)
        try:
            delivery.take(zip_entries(self._download, delivery.refuse))
        except BadFile as error:
            raise JobFailed(f"its download is not a usable zip: {error}") from None
        self._report.left_out += set(job.batch.dates) - delivery.arrived
        self._failed_in_a_row = 0

    def _fail(self, what: str, batch: Batch, error: JobFailed) -> None:
        self._failed_in_a_row += 1
        self._report.problems.append(
            f"{what} for {describe_days(batch.dates)} failed: {error}. The next run asks again."
        )

    def _is_overdue(self, job: Job) -> bool:
        return time.time() - job.submitted_s > self._patience.job_s
