"""Where a store keeps each day: in YEAR/DATE.SUFFIX."""

import datetime as dt
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def day_path(root: Path, date: dt.date, suffix: str) -> Path:
    return root / f"{date.year:04}" / f"{date}{suffix}"


def stored_dates(root: Path, suffix: str) -> Iterator[dt.date]:
    """In no order. Anything else there, such as an operator's copy, is passed over."""
    for path in root.glob(f"*/*{suffix}"):
        with suppress(ValueError):
            date = dt.date.fromisoformat(path.name.removesuffix(suffix))
            if path == day_path(root, date, suffix):
                yield date
