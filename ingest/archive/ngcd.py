"""The store of NGCD days, and its rules about which day may replace which."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ingest.archive.errors import DamagedDay, NoSuchDay, RefusedDay
from ingest.archive.store import DayStore

Method = Literal["type_1", "type_2"]
"""NGCD's interpolations: triangulation, and optimal interpolation."""


@dataclass(frozen=True)
class Edition:
    """Which NGCD a day is taken from. These fields are part of each day's record."""

    method: Method
    version: str | None
    """As in "26.03". Files up to 21.03 do not state theirs."""
    provisional: bool = False

    @classmethod
    def of(cls, info: Mapping[str, Any]) -> Edition:
        return cls(info["method"], info["version"], info["provisional"])

    @property
    def rank(self) -> tuple[bool, str]:
        """Higher is better: consolidated before provisional, then the later version."""
        return not self.provisional, self.version or ""

    def __str__(self) -> str:
        version = f"version {self.version}" if self.version else "an unstated version"
        return f"{version} (provisional)" if self.provisional else version


class NgcdDays(DayStore):
    """Holds one interpolation type only, and never goes back to an older version."""

    def edition(self, date: dt.date) -> Edition | None:
        """None if the day is missing, or damaged and so best replaced."""
        try:
            return Edition.of(self.info(date))
        except (NoSuchDay, DamagedDay):
            return None

    def method(self) -> Method | None:
        """The interpolation type of every stored day. None while there is none."""
        editions = filter(None, map(self.edition, self._unordered_dates()))
        return next((edition.method for edition in editions), None)

    def check_method(self, method: Method) -> None:
        held = self.method()
        if held not in (None, method):
            raise RefusedDay(
                f"The archive holds NGCD {held}, and this is {method}. The two interpolations "
                f"differ and are never mixed: use {held}, or another data directory."
            )

    def lacks(self, date: dt.date, offered: Edition) -> bool:
        """Whether `offered` would add the day or improve on it."""
        held = self.edition(date)
        return held is None or held.rank < offered.rank

    def check_edition(self, date: dt.date, offered: Edition) -> None:
        """Raise RefusedDay for the other interpolation type, or a step back."""
        self.check_method(offered.method)
        held = self.edition(date)
        if held and held.rank > offered.rank:
            raise RefusedDay(
                f"The archive holds {date} from {held}, which {offered} may not replace. "
                f"To go back, delete {self.path(date)} first."
            )

    def _admit(self, date: dt.date, info: Mapping[str, Any]) -> None:
        self.check_edition(date, Edition.of(info))
