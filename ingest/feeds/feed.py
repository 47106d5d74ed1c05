"""What every feed has in common: it plans its parts, and they are fetched a few at a time."""

import asyncio
import datetime as dt
import logging
import traceback
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Protocol

from ingest.feeds.client import Client, FeedError, Patience, SourceDown
from ingest.wording import some
from nordrain.providers.days import Span
from nordrain.providers.reading import Reading

MAX_PARTS_NAMED = 3

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    """Readings that arrive or fail together."""

    name: str
    span: Span
    fetch: Callable[[], Awaitable[list[Reading]]]


class Feed(Protocol):
    async def plan(self, client: Client, span: Span) -> list[Part]:
        """Divide the days into parts, each small enough to hold in memory."""


@dataclass
class Fetch:
    """One source's fetch of a span, and what it failed to bring."""

    title: str
    feed: Feed
    span: Span
    patience: Patience
    keep: Callable[[Iterable[Reading]], None]
    _unfinished: set[Part] | None = None
    """None until the feed has a plan."""
    _reasons: dict[Part, str] = field(default_factory=dict)
    _stopped_by: str = ""
    _failures_in_a_row: int = 0

    async def run(self, client: Client) -> None:
        """Fetch what can be had before the deadline. A failing source raises nothing."""
        deadline_s = self.patience.deadline_s + len(self.span) * self.patience.deadline_per_day_s
        try:
            async with asyncio.timeout(deadline_s):
                parts = deque(await self.feed.plan(client, self.span))
                self._unfinished = unfinished = set(parts)
                async with asyncio.TaskGroup() as workers:
                    for _ in range(self.patience.connections):
                        workers.create_task(self._work(parts, unfinished))
        except* TimeoutError:
            self._stopped_by = f"It had not finished within {deadline_s:,.0f} s."
        except* FeedError as errors:
            self._stopped_by = str(errors.exceptions[0])
        except* Exception as errors:
            # One source's surprise must not cost the others' readings. The trace is logged as
            # text, because some formatters print local variables, and one of those is a key.
            log.error("%s", "".join(traceback.format_exception(errors)))
            self._stopped_by = f"An unexpected {type(errors.exceptions[0]).__name__} is in the log."
        if self._stopped_by:
            log.warning("%s was given up. %s", self.title, self._stopped_by)

    def problem_on(self, date: dt.date) -> str | None:
        """Say what is lacking of one day, and why."""
        failed = [part for part in self._unfinished or () if date in part.span]
        if self._unfinished is None or (failed and self._stopped_by):
            return f"{self.title} failed. {self._stopped_by}"
        if not failed:
            return None
        failed.sort(key=lambda part: part.name)
        names = some([part.name for part in failed], MAX_PARTS_NAMED)
        return f"{self.title} failed for {names}. {self._reasons[failed[0]]}"

    async def _work(self, parts: deque[Part], unfinished: set[Part]) -> None:
        while parts:
            part = parts.popleft()
            try:
                readings = await part.fetch()
            except SourceDown:
                raise
            except FeedError as error:
                self._note_failure(part, error)
                continue
            self._failures_in_a_row = 0
            if undated := sum(reading.date is None for reading in readings):
                log.warning("%s sent %d unreadable rows for %s.", self.title, undated, part.name)
            self.keep(each for each in readings if each.date and each.date in part.span)
            unfinished.remove(part)

    def _note_failure(self, part: Part, error: FeedError) -> None:
        log.warning("%s failed for %s. %s", self.title, part.name, error)
        self._reasons[part] = str(error)
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= self.patience.failures_in_a_row:
            raise SourceDown(str(error))
