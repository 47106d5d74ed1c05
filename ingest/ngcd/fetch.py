"""Bringing the archive up to date with the Climate Data Store."""

import datetime as dt
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import get_args

from filelock import FileLock, Timeout

from ingest.archive import ArchiveError, NgcdDays, ngcd_days
from ingest.archive.errors import writing_to
from ingest.archive.ngcd import Method
from ingest.ngcd.access import CdsAccess
from ingest.ngcd.catalogue import best_offers
from ingest.ngcd.cds import DATASET_PAGE, Cds, CdsError
from ingest.ngcd.patience import BRIEF, PATIENT, Patience
from ingest.ngcd.product import days_between, today
from ingest.ngcd.queue import Queue
from ingest.ngcd.reports import IngestReport
from nordrain.errors import InvalidInput

DEFAULT_METHOD: Method = "type_2"


def ingest_ngcd(
    data_dir: Path,
    access: CdsAccess,
    start: dt.date,
    end: dt.date,
    *,
    method: Method | None = None,
    patience: Patience = PATIENT,
) -> IngestReport:
    """Fetch the days from `start` to `end` that the archive lacks, or has in an older version.

    `method` defaults to the type that the archive holds, and to type 2 if it is empty.
    Raises a NordrainError for whatever stops the whole run, such as a bad key or a full disk.
    What concerns single jobs or files is in the report. Stored days are kept either way.
    """
    days, store = days_between(start, end), ngcd_days(data_dir)
    method = method or store.method() or DEFAULT_METHOD
    if method not in get_args(Method):
        raise InvalidInput(f"NGCD has no method {method!r:.40}. Choose type_1 or type_2.")
    store.check_method(method)

    with _only_run(store), closing(Cds(access, patience)) as cds:
        offers = best_offers(cds.constraints(), method)
        if not offers:
            raise CdsError(f"The CDS lists no NGCD precipitation of {method}. See {DATASET_PAGE}.")
        report, wanted = IngestReport(newest_offered=max(offers)), {}
        for day in days:
            if day in offers and store.lacks(day, offers[day].edition):
                wanted[day] = offers[day]
            else:
                (report.unchanged if day in store else report.not_offered).append(day)
        Queue(cds, store, report, patience).fetch(wanted)
    return report.tidied()


def update_ngcd(
    data_dir: Path,
    access: CdsAccess,
    since: dt.date,
    *,
    method: Method | None = None,
    patience: Patience = BRIEF,
) -> IngestReport:
    """Fetch what is new from `since` on, in minutes at most. Made to be called on a schedule.

    Jobs that are still queued are left for the next call, and their days are `pending`.
    Only `failed` in the report means trouble.
    """
    end = max(since, today())
    report = ingest_ngcd(data_dir, access, since, end, method=method, patience=patience)
    report.not_offered.clear()
    return report


@contextmanager
def _only_run(store: NgcdDays) -> Iterator[None]:
    with ExitStack() as stack:
        with writing_to(store.root):
            store.root.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(FileLock(store.root / "fetch.lock", blocking=False))
            except Timeout:
                raise ArchiveError(
                    f"Another process is fetching NGCD into {store.root}. Run again after it."
                ) from None
        yield
