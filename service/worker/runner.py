"""Running a job at most once at a time, and recording how it went."""

import datetime as dt
import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from structlog.contextvars import bound_contextvars

from nordrain.errors import NordrainError
from service.freshness import utc_now
from service.locks import FileLocks, Lease, LockHeld, LockUnavailable, file_locks, job_locks
from service.settings import Settings
from service.worker.records import Record, Records
from service.worker.schedule import Job, Outcome, Run, is_due

log = logging.getLogger(__name__)


class Stopping(Exception):
    """The worker was told to stop. Its job is left for the next one."""


class Runner:
    """Safe to share by threads."""

    def __init__(
        self, settings: Settings, jobs: Iterable[Job], clock: Callable[[], dt.datetime] = utc_now
    ) -> None:
        self.jobs = {job.name: job for job in jobs}
        self.stopping = threading.Event()
        self._clock, self._started = clock, clock()
        self._records, self._locks = Records(settings.data_dir), job_locks(settings)
        self._file_locks = file_locks(settings)

    def due(self) -> list[str]:
        return [name for name in self.jobs if self._due_occasion(name, self._records.read(name))]

    def perform(self, name: str) -> bool:
        """Run the job if it is due and nobody else has it, and return whether it ran to its end."""
        if name not in self.jobs:  # queued by a worker with other settings
            return False
        with bound_contextvars(job=name):
            try:
                with self._lock(name) as lease:
                    return self._perform_locked(name, lease)
            except (LockHeld, Stopping):
                pass
            except (NordrainError, OSError) as error:
                log.error("%s", error)
        return False

    @contextmanager
    def _lock(self, name: str) -> Iterator[Lease]:
        with ExitStack() as stack:
            lease = stack.enter_context(self._locks.hold(name))
            if not isinstance(self._locks, FileLocks):
                # A Redis that restarts forgets its locks, and a fetch cannot be called back.
                stack.enter_context(self._file_locks.hold(name))
            yield lease

    def _due_occasion(self, name: str, record: Record) -> str | None:
        now = self._clock()
        occasion = self.jobs[name].occasion(record, now)
        return occasion if occasion and is_due(record, occasion, now, self._started) else None

    def _perform_locked(self, name: str, lease: Lease) -> bool:
        record = self._records.read(name)
        if (occasion := self._due_occasion(name, record)) is None:
            return False
        interrupted = record.started is not None and record.finished is None
        record.interruptions = record.interruptions + 1 if interrupted else 0
        record.occasion, record.started, record.finished = occasion, self._clock(), None
        self._records.write(name, record)
        log.info("%s the job %s.", "Resuming" if interrupted else "Starting", name)

        run = Run(occasion, record.started, record.memo, partial(self._check, lease))
        outcome = _outcome_of(self.jobs[name], run)
        record.finished, record.memo = self._clock(), record.memo | outcome.memo
        record.summary, record.waiting = outcome.summary, outcome.waiting
        record.failures = record.failures + 1 if outcome.errors else 0
        if outcome.errors:
            record.errors, record.errors_at = list(outcome.errors), record.finished
        self._records.write(name, record)
        level = logging.ERROR if outcome.errors else logging.INFO
        log.log(level, "%s", " ".join([outcome.summary, *outcome.errors]).strip())
        return True

    def _check(self, lease: Lease) -> None:
        if self.stopping.is_set():
            raise Stopping
        lease.check()


def _outcome_of(job: Job, run: Run) -> Outcome:
    try:
        return job.run(run)
    except (LockUnavailable, Stopping):
        raise
    except (NordrainError, OSError) as error:
        return Outcome(errors=[str(error)])
    except Exception as error:
        # Its message could hold a key, and only the log masks those.
        log.exception("The job %s met an unexpected error.", job.name)
        return Outcome(errors=[f"An unexpected {type(error).__name__} is in the worker's log."])
