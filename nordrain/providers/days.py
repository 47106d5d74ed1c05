"""The gauge day, from 06 UTC to 06 UTC and named by its end, and runs of such days."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass

DAY = dt.timedelta(days=1)
DAY_END = dt.time(6, tzinfo=dt.UTC)


def end_of(date: dt.date) -> dt.datetime:
    return dt.datetime.combine(date, DAY_END)


def last_ended(moment: dt.datetime) -> dt.date:
    """The latest day that is over at `moment`."""
    return (moment.astimezone(dt.UTC) - dt.timedelta(hours=DAY_END.hour)).date()


@dataclass(frozen=True)
class Span:
    """Days from `first` to `last`, both included."""

    first: dt.date
    last: dt.date

    def __len__(self) -> int:
        return max((self.last - self.first).days + 1, 0)

    def __iter__(self) -> Iterator[dt.date]:
        return (self.first + index * DAY for index in range(len(self)))

    def __contains__(self, date: dt.date) -> bool:
        return self.first <= date <= self.last

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"

    def split(self, days: int) -> Iterator["Span"]:
        for index in range(0, len(self), days):
            last_index = min(index + days, len(self)) - 1
            yield Span(self.first + index * DAY, self.first + last_index * DAY)


EVER = Span(dt.date(1750, 1, 1), dt.date(2100, 1, 1))
"""Any day on which a Nordic gauge may have been read."""
