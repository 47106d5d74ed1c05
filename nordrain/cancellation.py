"""Lets a server stop a call whose answer nobody waits for. Other callers never notice it."""

from collections.abc import Callable
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

Result = TypeVar("Result")

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


class Cancelled(BaseException):
    """Not an Exception, so that no reader takes it for a fault in its file."""


def run_until(stop: Event, work: Callable[[], Result]) -> Result:
    """Do the work, or raise Cancelled at its first `stop_if_cancelled` after `stop` is set."""
    token = _stop.set(stop)
    try:
        return work()
    finally:
        _stop.reset(token)


def stop_if_cancelled() -> None:
    """Call it in every long loop, where an exception leaves nothing half done."""
    if (stop := _stop.get()) and stop.is_set():
        raise Cancelled
