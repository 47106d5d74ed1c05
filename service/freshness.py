"""How old the newest daily map is."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path

from ingest.archive import analysis_days
from nordrain.providers.days import end_of

LATE_AFTER_HOURS = 30
"""By then the next day has been over for six hours."""


def utc_now() -> dt.datetime:
    return dt.datetime.now(dt.UTC)


@dataclass(frozen=True)
class LatestMap:
    date: dt.date

    @property
    def age_s(self) -> float:
        return (utc_now() - end_of(self.date)).total_seconds()

    @property
    def problem(self) -> str | None:
        if self.age_s <= LATE_AFTER_HOURS * 3600:
            return None
        return f"The daily map is late: the newest is of {self.date}. See `nordrain status`."


def latest_map(data_dir: Path) -> LatestMap | None:
    dates = analysis_days(data_dir).dates()
    return LatestMap(dates[-1]) if dates else None
