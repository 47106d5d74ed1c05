"""The job that looks for new NGCD once a day."""

import datetime as dt
from dataclasses import dataclass, replace
from typing import ClassVar

from ingest.ngcd import CdsAccess, IngestReport, update_ngcd
from ingest.ngcd.patience import BRIEF
from service.settings import Settings
from service.sources import cds_patience
from service.worker.records import Record
from service.worker.schedule import Outcome, Run


@dataclass(frozen=True)
class NgcdUpdate:
    name: ClassVar[str] = "ngcd"
    settings: Settings
    access: CdsAccess

    def occasion(self, record: Record, now: dt.datetime) -> str:
        return f"{now.date()}: from {self._since(now)}"

    def run(self, run: Run) -> Outcome:
        settings = self.settings
        patience, wait_s = cds_patience(settings), min(BRIEF.wait_s, settings.cds_wait_s)
        report = update_ngcd(
            settings.data_dir,
            self.access,
            self._since(run.now),
            method=settings.ngcd_method,
            patience=replace(patience, wait_s=wait_s, run_s=BRIEF.run_s),
        )
        errors = str(report).splitlines() if report.failed else []
        summary = str(IngestReport(stored=report.stored))
        if report.pending:
            summary += f" Days still to come: {len(report.pending):,}."
        return Outcome(summary, errors, waiting=bool(report.pending))

    def _since(self, now: dt.datetime) -> dt.date:
        # The March release brings the second half of last year.
        return self.settings.ngcd_since or dt.date(now.year - 1, 1, 1)
