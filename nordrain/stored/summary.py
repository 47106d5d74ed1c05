"""What a stored day is, which can be known without reading its map."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from nordrain.stored.coverage import Coverage

PROVISIONAL = "This day is provisional: late reports may still change it."
_SHARED = ("model", "quantity", "period_start", "period_end", "seed", "credits", "warnings")


@dataclass(frozen=True)
class Summary:
    date: dt.date
    final: bool
    revision: int
    made_at: str
    gauge_count: int
    suspect_count: int
    coverage: Coverage
    attrs: Mapping[str, Any]
    """What every answer about the day carries: its period, model, credits and warnings."""

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Summary:
        """Read the attributes of a day's file."""
        info, attrs = stored["info"], {name: stored[name] for name in _SHARED}
        if not info["final"]:
            attrs["warnings"] = [PROVISIONAL, *attrs["warnings"]]
        return cls(
            date=dt.datetime.fromisoformat(stored["period_end"]).date(),
            final=info["final"],
            revision=info["revision"],
            made_at=info["made_at"],
            gauge_count=stored["gauge_count"],
            suspect_count=stored["suspect_count"],
            coverage=Coverage(tuple(stored["extent_km"]), stored["resolution_km"]),
            attrs=attrs,
        )

    @property
    def status(self) -> str:
        return "final" if self.final else "provisional"
