"""The job that fetches the gauges: new days, and again those that may still change."""

import datetime as dt
from dataclasses import dataclass
from typing import ClassVar

from pydantic import BaseModel

from ingest.feeds import DayResult
from ingest.wording import describe_days
from nordrain.providers.days import DAY, Span, end_of, last_ended
from service.settings import Settings
from service.sources import fetch_gauges, gauge_feeds
from service.worker.records import Record
from service.worker.schedule import Outcome, Run

FIRST_FETCH_AFTER = dt.timedelta(minutes=30)
"""From the day's end, for the providers to publish it."""
GIVE_UP_AFTER = dt.timedelta(days=14)
"""How long a day is asked for again because a source is failing."""
DELIVERED = frozenset({"present", "partial"})


class Progress(BaseModel):
    """The days that the worker has taken on. Those that are not open are final."""

    first: dt.date
    last: dt.date
    open_since: dict[dt.date, dt.datetime]

    @property
    def days(self) -> Span:
        return Span(self.first, self.last)


@dataclass(frozen=True)
class GaugeFetch:
    name: ClassVar[str] = "gauges"
    settings: Settings

    def occasion(self, record: Record, now: dt.datetime) -> str:
        settings = self.settings
        morning = end_of(last_ended(now - FIRST_FETCH_AFTER)) + FIRST_FETCH_AFTER
        turn = now - (now - morning) % dt.timedelta(hours=settings.gauges_every_hours)
        feeds = ", ".join(gauge_feeds(settings).to_ask(now.date()))
        return f"{turn:%Y-%m-%dT%H:%MZ}: {settings.backfill_days} days of {feeds}"

    def run(self, run: Run) -> Outcome:
        progress = self._with_new_days(run)
        latest = last_ended(run.now)
        # A range costs SMHI no more requests than a day does.
        result = fetch_gauges(self.settings, min([latest, *progress.open_since]), latest, run.now)
        # If nothing came at all, the fault is likelier this machine's, and closing would lose days.
        reached = any(DELIVERED.intersection(day.states.values()) for day in result.days)
        for day in result.days:
            since = progress.open_since.get(day.date)
            if reached and since and self._is_final(day, since, run.now):
                del progress.open_since[day.date]
        return Outcome(
            f"Fetched {describe_days(day.date for day in result.days)}, "
            f"of which {len(result.changed):,} changed.",
            errors=list(result.failed.values()),
            memo=progress.model_dump(mode="json"),
        )

    def _with_new_days(self, run: Run) -> Progress:
        latest = last_ended(run.now)
        first = latest - (self.settings.backfill_days - 1) * DAY
        nothing_yet = Progress(first=first, last=first - DAY, open_since={})
        before = Progress.model_validate(run.memo) if run.memo else nothing_yet
        days = Span(min(first, before.first), max(latest, before.last))
        new = {date: run.now for date in days if date not in before.days}
        return Progress(first=days.first, last=days.last, open_since=before.open_since | new)

    def _is_final(self, day: DayResult, open_since: dt.datetime, now: dt.datetime) -> bool:
        if now < end_of(day.date) + self.settings.redo_days * DAY:
            return False
        failed = day.notes.keys() - gauge_feeds(self.settings).skipped().keys()
        return not failed or now >= open_since + GIVE_UP_AFTER
