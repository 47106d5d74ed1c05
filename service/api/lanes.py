"""Bounded queues in front of threads, which keep all slow work off the event loop."""

import asyncio
import contextvars
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect

from nordrain.cancellation import Cancelled, run_until
from nordrain.errors import NordrainError
from nordrain.gauges.background import NETCDF_STARTS
from nordrain.gauges.workbooks import ZIP_START
from service.api.threads import then_dismiss_helpers
from service.settings import Settings

PACKED_STARTS = (ZIP_START, *NETCDF_STARTS)

Result = TypeVar("Result")
HangUp = Callable[[], Awaitable[object]]


class Busy(NordrainError):
    """There is no room for the request just now."""


class Lane:
    """A few threads, and a bounded line of work that waits for them. Used from one event loop."""

    def __init__(self, name: str, workers: int, queue: int) -> None:
        self.name = name
        self._threads = ThreadPoolExecutor(workers, thread_name_prefix=name)
        self._turns = asyncio.Semaphore(workers)
        self._capacity = workers + queue
        self.admitted = 0
        """How many pieces of work are running or waiting."""

    async def run(self, work: Callable[[], Result], hang_up: HangUp) -> Result:
        """Do the work in a thread. If `hang_up` returns, it leaves the line or is stopped."""
        if self.admitted >= self._capacity:
            raise Busy("The service has as much work as it can queue. Try again shortly.")
        self.admitted += 1
        gone = asyncio.ensure_future(hang_up())
        try:
            await self._wait_for_turn(gone)
            try:
                return await self._in_thread(work, gone)
            finally:
                self._turns.release()
        finally:
            gone.cancel()
            self.admitted -= 1

    async def _wait_for_turn(self, gone: asyncio.Future[Any]) -> None:
        turn = asyncio.ensure_future(self._turns.acquire())
        try:
            await asyncio.wait([gone, turn], return_when=asyncio.FIRST_COMPLETED)
            if gone.done():
                raise ClientDisconnect
        except BaseException:
            # A task that cannot be cancelled has finished, and so holds a turn.
            if not turn.cancel():
                self._turns.release()
            raise

    async def _in_thread(self, work: Callable[[], Result], gone: asyncio.Future[Any]) -> Result:
        stop = threading.Event()
        gone.add_done_callback(lambda _: stop.set())
        stoppable = partial(run_until, stop, work)
        context = contextvars.copy_context()  # so that its logs carry the request's id
        running = self._threads.submit(context.run, then_dismiss_helpers, stoppable)
        try:
            return await asyncio.wrap_future(running)
        except Cancelled:
            raise ClientDisconnect from None

    def close(self) -> None:
        self._threads.shutdown()


class Lanes:
    """Keeps small requests, and the refusal of large ones, from waiting for large answers."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.small = Lane("small", settings.small_workers, settings.small_queue)
        self.large_bodies = Lane("large-body", settings.large_workers, settings.large_queue)
        self.large_answers = Lane("large-answer", settings.large_workers, settings.large_queue)

    def for_reading(self, body: bytes) -> Lane:
        """A workbook or a NetCDF file is large, since its size does not tell what it unpacks to."""
        if len(body) > self._settings.small_body_bytes or any(s in body for s in PACKED_STARTS):
            return self.large_bodies
        return self.small

    def for_answering(self, effort: float) -> Lane:
        return self.small if effort <= self._settings.small_values else self.large_answers

    def __iter__(self) -> Iterator[Lane]:
        return iter((self.small, self.large_bodies, self.large_answers))

    def close(self) -> None:
        for lane in self:
            lane.close()
