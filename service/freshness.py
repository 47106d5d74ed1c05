"""How old the newest daily map is."""

import datetime as dt
import math
from dataclasses import dataclass
from pathlib import Path

from ingest.archive import analysis_days
from nordrain.providers.days import end_of

LATE_AFTER_HOURS = 30
"""By then the next day has been over for six hours."""


def utc_now() -> dt.datetime:
    return dt.datetime.now(dt.UTC)


@dataclass(frozen=True)
class Freshness:
    latest: dt.date | None
    expected: bool
    """Whether a worker has set out to fetch gauges, so that no map at all is a fault too."""

    @classmethod
    def of(cls, data_dir: Path) -> "Freshness":
        latest = max(analysis_days(data_dir).dates(), default=None)
        return cls(latest, (data_dir / "jobs" / "gauges.json").exists())

    @property
    def age_s(self) -> float:
        """NaN while there is no map."""
        return (utc_now() - end_of(self.latest)).total_seconds() if self.latest else math.nan

    @property
    def problem(self) -> str | None:
        if self.latest is None and self.expected:
            return "The worker has made no daily map yet. See `nordrain status`."
        if self.age_s > LATE_AFTER_HOURS * 3600:
            return f"The daily map is late: the newest is of {self.latest}. See `nordrain status`."
        return None
