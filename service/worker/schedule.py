"""What a job is, and when it is due."""

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from service.worker.records import Record

FIRST_RETRY = dt.timedelta(minutes=15)
MAX_RETRY_DOUBLINGS = 5
WAITING_PAUSE = dt.timedelta(minutes=5)
PROMPT_RESTARTS = 3
"""Past this many interruptions in a row, the job may be what kills the worker."""


@dataclass(frozen=True)
class Run:
    occasion: str
    now: dt.datetime
    memo: dict[str, Any]
    check: Callable[[], None]
    """Raises if the worker is stopping or has lost the job's lock. Call it between steps."""


@dataclass(frozen=True)
class Outcome:
    summary: str = ""
    errors: Sequence[str] = ()
    waiting: bool = False
    """Whether there is more to do in a while, through nobody's fault."""
    memo: dict[str, Any] = field(default_factory=dict)


class Job(Protocol):
    name: ClassVar[str]

    def occasion(self, record: Record, now: dt.datetime) -> str | None:
        """Name what a run would now be for, if anything. A job runs once for each occasion."""

    def run(self, run: Run) -> Outcome:
        """Do the work, in such a way that a kill at any moment and a second run do no harm."""


def is_due(record: Record, occasion: str, now: dt.datetime, worker_started: dt.datetime) -> bool:
    """A run that is still going on counts as due. Only its lock tells it from a killed one."""
    if record.started is None or record.occasion != occasion:
        return True
    if record.finished is None:
        excess = record.interruptions + 1 - PROMPT_RESTARTS
        return excess <= 0 or now >= record.started + _back_off(excess)
    if record.failures:
        # An operator who has mended a setting and restarted should not have to wait.
        restarted = record.finished < worker_started
        return restarted or now >= record.finished + _back_off(record.failures)
    return record.waiting and now >= record.finished + WAITING_PAUSE


def _back_off(count: int) -> dt.timedelta:
    return FIRST_RETRY * 2 ** min(count - 1, MAX_RETRY_DOUBLINGS)
