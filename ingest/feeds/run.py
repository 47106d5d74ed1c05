"""Ingesting a range of days from all the feeds at once."""

import asyncio
import datetime as dt
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ingest.feeds import dmi, fmi, frost, smhi
from ingest.feeds.client import Client, Patience, open_connections
from ingest.feeds.feed import Feed, Fetch
from ingest.feeds.spool import open_spool
from ingest.readings import Delivery, GaugeDay, State, gauge_days
from nordrain.errors import InvalidInput
from nordrain.providers import PROVIDERS
from nordrain.providers.days import DAY, Span, end_of, last_ended

EARLIEST = dt.date(1850, 1, 1)
DEFAULT_PATIENCE = Patience()
NO_CLIENT_ID = f"Frost needs a client id, which is free at {frost.HOW_TO_GET_AN_ID}"

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Feeds:
    """Where the sources are. One with an empty address is skipped, as is Frost without an id."""

    smhi_url: str = smhi.URL
    fmi_url: str = fmi.URL
    dmi_url: str = dmi.URL
    frost_url: str = frost.URL
    frost_client_id: str | None = field(default=None, repr=False)

    def skipped(self) -> dict[str, str]:
        """The sources that will not be asked, and why."""
        no_id = {} if (self.frost_client_id or "").strip() else {"frost": NO_CLIENT_ID}
        return no_id | {
            name: f"{provider.title} is switched off: its address is empty."
            for name, provider in PROVIDERS.items()
            if not getattr(self, f"{name}_url")
        }

    def to_ask(self, today: dt.date) -> dict[str, Feed]:
        feeds: dict[str, Feed] = {
            "dmi": dmi.Dmi(self.dmi_url.rstrip("/")),
            "fmi": fmi.Fmi(self.fmi_url),
            "frost": frost.Frost(self.frost_url.rstrip("/"), (self.frost_client_id or "").strip()),
            "smhi": smhi.Smhi(self.smhi_url.rstrip("/"), today),
        }
        return {name: feed for name, feed in feeds.items() if name not in self.skipped()}


@dataclass(frozen=True)
class DayResult:
    date: dt.date
    count: int
    """The day's usable readings, old and new. A day with none is not stored."""
    dropped: int
    changed: bool
    """Whether an analysis of the day would now differ."""
    checksum: str
    states: Mapping[str, State]
    notes: Mapping[str, str]
    """For each source that is not `present`, what is lacking and why."""

    @classmethod
    def of(cls, day: GaugeDay, changed: bool) -> "DayResult":
        return cls(
            date=day.date,
            count=day.count,
            dropped=sum(len(source.dropped) for source in day.sources.values()),
            changed=changed,
            checksum=day.checksum,
            states={name: source.state for name, source in day.sources.items()},
            notes={name: source.note for name, source in day.sources.items() if source.note},
        )


@dataclass(frozen=True)
class GaugeIngest:
    days: tuple[DayResult, ...]
    failed: Mapping[str, str]
    """The sources that were asked and did not deliver every day in full, with the latest note."""
    skipped: Mapping[str, str]
    not_ended: Span | None
    """Days that were asked for, but are not over yet."""

    @property
    def changed(self) -> list[dt.date]:
        return [day.date for day in self.days if day.changed]


def ingest_gauges(
    data_dir: Path,
    start: dt.date | None = None,
    end: dt.date | None = None,
    *,
    feeds: Feeds,
    patience: Patience = DEFAULT_PATIENCE,
    now: dt.datetime | None = None,
) -> GaugeIngest:
    """Fetch the days from `start` to `end`, both included, and lay them over those stored.

    `end` defaults to the last day that is over, and `start` to `end`. A source that fails is
    reported in the result. Raises InvalidInput for the dates, and ReadingsError for the disk.
    This blocks, and runs an event loop of its own: from async code, call it in a thread.
    """
    now = now or dt.datetime.now(dt.UTC)
    span, not_ended = _split_at_the_present(start, end, now)
    store, skipped = gauge_days(data_dir), feeds.skipped()
    with open_spool() as spool:
        fetches = {
            name: Fetch(PROVIDERS[name].title, feed, span, patience, partial(spool.add, name))
            for name, feed in feeds.to_ask(now.date()).items()
        }
        asyncio.run(_run_all(fetches.values(), patience))
        days = []
        for date in span:
            deliveries = {
                name: Delivery(problem=why, skipped=True) for name, why in skipped.items()
            }
            for name, fetch in fetches.items():
                deliveries[name] = Delivery(spool.read(name, date), fetch.problem_on(date))
            days.append(DayResult.of(*store.update(date, deliveries, now)))

    failed = {name: note for day in days for name, note in day.notes.items() if name in fetches}
    result = GaugeIngest(tuple(days), failed, skipped, not_ended)
    log.info("Ingested the gauges of %s. Days changed: %d.", span, len(result.changed))
    return result


async def _run_all(fetches: Iterable[Fetch], patience: Patience) -> None:
    async with open_connections(patience) as http, asyncio.TaskGroup() as tasks:
        for fetch in fetches:
            tasks.create_task(fetch.run(Client(http, patience)))


def _split_at_the_present(
    start: dt.date | None, end: dt.date | None, now: dt.datetime
) -> tuple[Span, Span | None]:
    """Return the days that are over, and those that are not."""
    latest = last_ended(now)
    first = start or end or latest
    last = end or max(latest, first)
    if first > last:
        raise InvalidInput(f"The start, {first}, is after the end, {last}. Exchange them.")
    if first < EARLIEST:
        raise InvalidInput(f"No feed goes back to {first}. Start in {EARLIEST.year} or later.")
    if first > latest:
        raise InvalidInput(
            f"The day {first} is not over until {end_of(first):%Y-%m-%d %H:%M} UTC. "
            f"The last day that can be ingested is {latest}."
        )
    if last > latest:
        return Span(first, latest), Span(latest + DAY, last)
    return Span(first, last), None
