"""Bounded queues in front of threads, which keep all slow work off the event loop."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.requests import ClientDisconnect

from nordrain.errors import NordrainError
from service.settings import Settings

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
        """Do the work in a thread, unless `hang_up` returns before its turn comes."""
        if self.admitted >= self._capacity:
            raise Busy("The service has as much work as it can queue. Try again shortly.")
        self.admitted += 1
        try:
            await self._wait_for_turn(hang_up)
            try:
                context = contextvars.copy_context()  # so that its logs carry the request's id
                return await asyncio.wrap_future(self._threads.submit(context.run, work))
            finally:
                self._turns.release()
        finally:
            self.admitted -= 1

    async def _wait_for_turn(self, hang_up: HangUp) -> None:
        gone = asyncio.ensure_future(hang_up())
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
        finally:
            gone.cancel()

    def close(self) -> None:
        self._threads.shutdown()


class Lanes:
    """Keeps small requests, and the refusal of large ones, from waiting for large answers."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.small = Lane("small", settings.small_workers, settings.small_queue)
        self.large_bodies = Lane("large-body", settings.large_workers, settings.large_queue)
        self.large_answers = Lane("large-answer", settings.large_workers, settings.large_queue)

    def for_reading(self, body_bytes: int) -> Lane:
        return self.small if body_bytes <= self._settings.small_body_bytes else self.large_bodies

    def for_answering(self, effort: float) -> Lane:
        return self.small if effort <= self._settings.small_values else self.large_answers

    def __iter__(self) -> Iterator[Lane]:
        return iter((self.small, self.large_bodies, self.large_answers))

    def close(self) -> None:
        for lane in self:
            lane.close()
