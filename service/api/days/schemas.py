"""The documents that describe stored days and their tiles."""

from __future__ import annotations

import datetime as dt
from typing import Literal

from pydantic import BaseModel, Field

from nordrain.geography import projection
from nordrain.stored.summary import Summary

Status = Literal["provisional", "final"]


class ListedDay(BaseModel):
    date: dt.date
    period_start: dt.datetime
    period_end: dt.datetime
    model: str
    status: Status = Field(description="A provisional day is made again as late reports come in.")
    revision: int = Field(description="Counts from 1, each time that the day is made again.")

    @classmethod
    def of(cls, summary: Summary) -> ListedDay:
        return cls(**summary.attrs, **vars(summary), status=summary.status)


class DayList(BaseModel):
    latest: dt.date | None
    days: list[ListedDay] = Field(description="Oldest first.")
    warnings: list[str] = Field(description="The days that are stored but cannot be read.")


class Coverage(BaseModel):
    """A rectangle in `crs`. Its cells more than 5 km from land have no value."""

    crs: str = projection.CRS
    extent_m: list[float] = Field(description="Its west, south, east and north edges.")
    resolution_km: int
    bbox: tuple[float, ...] = Field(description="A box round it, in degrees.")


class DayDescription(ListedDay):
    made_at: dt.datetime
    coverage: Coverage
    gauge_count: int
    suspect_count: int = Field(description="Gauges that the check doubts. They are still used.")
    quantity: str
    credits: list[str] = Field(description="What anything that shows the day must show too.")
    warnings: list[str]

    @classmethod
    def of(cls, summary: Summary) -> DayDescription:
        cells = summary.coverage
        extent_m = [edge_km * 1000 for edge_km in cells.extent_km]
        coverage = Coverage(extent_m=extent_m, resolution_km=cells.resolution_km, bbox=cells.bbox)
        return cls(**summary.attrs, **vars(summary) | {"coverage": coverage}, status=summary.status)


class Stop(BaseModel):
    value: float = Field(description="The colour holds from this value up to the next stop's.")
    colour: str


class Legend(BaseModel):
    title: str
    units: str = Field(description="`mm`, or `1` for a probability from 0 to 1.")
    stops: list[Stop]
    fade_km: tuple[int, int] = Field(
        description="Colours fade, and are hatched, between these distances from a gauge."
    )


class TileJson(BaseModel):
    """TileJSON 3.0.0. The fields from `legend_scale` on are nordrain's own."""

    tilejson: Literal["3.0.0"] = "3.0.0"
    tiles: list[str]
    name: str
    description: str
    attribution: str = Field(description="HTML.")
    bounds: tuple[float, ...]
    minzoom: int = 0
    maxzoom: int
    legend_scale: Legend
    day: ListedDay
