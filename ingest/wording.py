"""Phrases that the stores, the ingests and the worker share."""

import datetime as dt
from collections.abc import Iterable, Sequence
from pathlib import Path

from nordrain.providers.days import DAY, Span


def describe_days(dates: Iterable[dt.date]) -> str:
    """As in "4 days (2025-01-01 to 2025-01-03, 2025-01-09)"."""
    days = set(dates)
    if not days:
        return "no days"
    firsts = sorted(day for day in days if day - DAY not in days)
    lasts = sorted(day for day in days if day + DAY not in days)
    spans = [str(Span(*ends)) for ends in zip(firsts, lasts, strict=True)]
    return f"{len(days):,} day{'s' if len(days) > 1 else ''} ({some(spans)})"


def some(items: Sequence[str], most: int = 12) -> str:
    """As in "a, b and 3 more"."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def other_format(path: Path, found: object, known: int) -> str:
    return f"{path} has format version {found}, and this nordrain reads version {known}."
