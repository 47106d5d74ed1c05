"""Gridded days on disk: NGCD, and the daily analyses."""

from pathlib import Path

from ingest.archive.errors import ArchiveError, DamagedDay, NoSuchDay, RefusedDay
from ingest.archive.maps import MapDays
from ingest.archive.ngcd import NgcdDays
from ingest.archive.store import DayStore, Info

__all__ = [
    "ArchiveError",
    "DamagedDay",
    "DayStore",
    "Info",
    "NgcdDays",
    "NoSuchDay",
    "RefusedDay",
    "analysis_days",
    "ngcd_days",
]


def ngcd_days(data_dir: Path) -> NgcdDays:
    """NGCD's `precipitation`, by day."""
    return NgcdDays(Path(data_dir) / "ngcd")


def analysis_days(data_dir: Path) -> DayStore:
    """The model's maps, by day: `ingest.archive.days` answers from them."""
    return MapDays(Path(data_dir) / "analyses")
