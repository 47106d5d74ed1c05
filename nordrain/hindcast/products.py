"""What a hindcast makes of each day: a map, or the rain over catchments."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import shapely

from nordrain.errors import TooLarge, invalid
from nordrain.geography.grid import Bbox, Grid
from nordrain.hindcast.record import Day
from nordrain.hindcast.sums import SUMMED
from nordrain.limits import Limits
from nordrain.options import AREA_MEMBERS, AreaOptions, Options
from nordrain.products.areas import Areas

if TYPE_CHECKING:
    import xarray as xr

    from nordrain.downscaler import Downscaler

MAX_SUM_DAYS = 366
MAX_SUMS = 12


@dataclass(frozen=True)
class Maps:
    """As `Downscaler.grid`, but by default the box covers the gauges of all the days."""

    bbox: Bbox | None = None
    resolution_km: float = 1
    mask: bool = True
    options: Options = field(default_factory=Options)

    suffixes: ClassVar = (".zarr", ".nc")
    sum_days: ClassVar = ()

    def admit(self, limits: Limits) -> None:
        """Refuse what can be refused without the gauges."""
        limits.admit_grid(self._grid, self.options)

    @property
    def values_per_day(self) -> int:
        return self._grid.size * self.options.layer_count

    @property
    def _grid(self) -> Grid:
        """With no box yet, the least that the default can be: that round one gauge."""
        return Grid.covering(self.bbox, np.zeros((1, 2)), self.resolution_km)

    def within(self, bbox: Bbox) -> Maps:
        return replace(self, bbox=self.bbox or bbox)

    @property
    def about(self) -> dict[str, Any]:
        grid = {"bbox": self.bbox, "resolution_km": self.resolution_km, "mask": self.mask}
        return grid | asdict(self.options)

    def compute(self, downscaler: Downscaler, day: Day) -> xr.Dataset:
        return downscaler.grid(day.gauges, date=day.date, background=day.background, **self.about)


@dataclass(frozen=True)
class Catchments:
    """As `Downscaler.areas`, with sums over each of `sum_days` days, ending on every day."""

    areas: Areas
    sum_days: Iterable[int] = ()
    options: AreaOptions = field(default_factory=lambda: AreaOptions(members=AREA_MEMBERS))

    suffixes: ClassVar = (".nc", ".csv", ".parquet", ".zarr")

    def __post_init__(self) -> None:
        lengths = set(self.sum_days)
        if len(lengths) > MAX_SUMS or not lengths <= set(range(2, MAX_SUM_DAYS + 1)):
            raise invalid(
                "sum_days", f"takes up to {MAX_SUMS} whole numbers from 2 to {MAX_SUM_DAYS}."
            )
        if lengths and not set(SUMMED) & set(self.options.fields):
            raise invalid("sum_days", f"needs one of {', '.join(SUMMED)} among the fields.")
        object.__setattr__(self, "sum_days", tuple(sorted(map(int, lengths))))

    def admit(self, limits: Limits) -> None:
        limits.admit_areas(self.areas, self._daily_options)
        held = max(self.sum_days, default=0) * len(self.areas) * self._daily_options.members_drawn
        if held > limits.max_values:
            raise TooLarge(
                f"The longest sum's days, times areas and members, are {held:,}, and the limit "
                f"(max_values) is {limits.max_values:,}. Ask for fewer of one of them."
            )

    @property
    def values_per_day(self) -> int:
        """At most, since not every field is summed."""
        return len(self.areas) * self.options.layer_count * (1 + len(tuple(self.sum_days)))

    def within(self, bbox: Bbox) -> Catchments:
        return self

    @property
    def about(self) -> dict[str, Any]:
        shapes = b"".join(shapely.to_wkb(self.areas.geometries))
        checksum = hashlib.sha256(shapes + repr(self.areas.ids.tolist()).encode()).hexdigest()
        return {"areas": checksum, "sum_days": self.sum_days} | asdict(self.options)

    def compute(self, downscaler: Downscaler, day: Day) -> xr.Dataset:
        choices = asdict(self._daily_options)
        choices.update(date=day.date, background=day.background)
        return downscaler.areas(day.gauges, self.areas, **choices)

    @property
    def _daily_options(self) -> AreaOptions:
        """A sum's distribution needs each day's members, even if they are not to be written."""
        if self.sum_days and self.options.members_drawn:
            return replace(self.options, fields=(*self.options.fields, "members_mm"))
        return self.options


Product = Maps | Catchments
