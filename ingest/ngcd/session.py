"""What cdsapi's connections lack: they ignore Retry-After, and follow a trickle for ever."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import requests

from ingest.retry_after import retry_after_s


class LongPause(Exception):
    def __init__(self, pause_s: float) -> None:
        self.pause_s = pause_s


class Overdue(Exception):
    """The deadline has passed."""


class BoundedSession(requests.Session):
    """For one thread. Its errors are none of requests' own, which cdsapi would retry."""

    def __init__(self, longest_pause_s: float) -> None:
        super().__init__()
        self._longest_pause_s = longest_pause_s
        self._resume_at = 0.0
        self._overdue = False
        self._latest: requests.Response | None = None
        self.hooks["response"].append(self._note)

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        pause_s = max(self._resume_at - time.monotonic(), 0)
        if pause_s > self._longest_pause_s:
            raise LongPause(pause_s)
        time.sleep(pause_s)
        self._check_deadline()
        return super().send(request, **options)

    @contextmanager
    def deadline(self, seconds: float) -> Iterator[None]:
        """After this long, cut the answer that is arriving and raise Overdue."""
        self._overdue = False
        timer = threading.Timer(seconds, self._expire)
        timer.daemon = True
        timer.start()
        try:
            yield
        except Exception:
            self._check_deadline()  # the cut shows as one of several errors
            raise
        finally:
            timer.cancel()
            timer.join()

    def _note(self, response: requests.Response, **_: Any) -> None:
        """Called between an answer's headers and its body."""
        self._latest = response
        self._check_deadline()
        if not response.ok:
            pause_s = retry_after_s(response.headers.get("Retry-After", ""))
            self._resume_at = time.monotonic() + pause_s

    def _check_deadline(self) -> None:
        if self._overdue:
            raise Overdue

    def _expire(self) -> None:
        self._overdue = True
        if self._latest is not None:
            with suppress(OSError, RuntimeError, ValueError):  # it has arrived whole
                self._latest.raw.shutdown()
