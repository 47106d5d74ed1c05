"""A box of a stored day, sized and held to the limits before the day is read."""

from dataclasses import dataclass

import xarray as xr

from nordrain.formats import Format
from nordrain.geography.grid import Bbox, Grid
from nordrain.limits import Limits
from nordrain.options import Options
from nordrain.stored.coverage import Coverage
from nordrain.stored.day import StoredDay
from service.api.days.queries import GridQuery
from service.prediction.sizing import admit, fit_to_text, values_per_place
from service.prediction.targets import OnGrid
from service.settings import Settings


@dataclass(frozen=True)
class Box:
    bbox: Bbox | None
    grid: Grid
    options: Options
    format: Format
    limits: Limits
    warnings: tuple[str, ...] = ()

    @property
    def values(self) -> int:
        return self.grid.size * values_per_place(self.options, self.format)

    def cut(self, day: StoredDay) -> xr.Dataset:
        dataset = day.grid(
            bbox=self.bbox,
            resolution_km=self.grid.resolution_km,
            limits=self.limits,
            quantiles=self.options.quantiles,
            thresholds_mm=self.options.thresholds_mm,
            fields=self.options.fields,
        )
        dataset.attrs["warnings"].extend(self.warnings)
        return dataset


def plan_box(query: GridQuery, coverage: Coverage, format: Format, settings: Settings) -> Box:
    whole = OnGrid(coverage.window(query.bbox, query.resolution_km), query.bbox, mask=True)
    target, warnings = fit_to_text(whole, query.resolution_km, format, settings)
    options = query.options(format)
    admit(target, options, format, settings)
    return Box(query.bbox, target.grid, options, format, settings.limits, warnings)
