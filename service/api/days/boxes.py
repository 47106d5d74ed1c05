"""A box of a stored day, sized and held to the limits before the day is read."""

from dataclasses import dataclass, replace

import xarray as xr

from nordrain.errors import TooLarge
from nordrain.formats import Format
from nordrain.geography.grid import Bbox, Grid
from nordrain.limits import Limits
from nordrain.options import Options
from nordrain.stored.coverage import Coverage
from nordrain.stored.day import StoredDay
from service.api.days.queries import GridQuery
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
        return self.grid.size * (self.options.layer_count + self.format.values_per_row)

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
    grid, options = coverage.window(query.bbox, query.resolution_km), query.options(format)
    box = Box(query.bbox, grid, options, format, settings.limits)
    max_cells = settings.default_json_cells
    if format.is_text and query.resolution_km is None and grid.size > max_cells:
        coarser = replace(grid, resolution_km=grid.resolution_for(max_cells))
        warning = (
            f"Coarsened to {coarser.resolution_km} km, to keep {format.name} within {max_cells:,} "
            f"cells. For {grid.resolution_km} km, ask for netcdf, geotiff or a smaller bbox."
        )
        box = replace(box, grid=coarser, warnings=(warning,))
    if format.is_text and box.values > settings.max_json_values:
        raise TooLarge(
            f"{box.values:,} values are too many for {format.name}: the limit (max_json_values) is "
            f"{settings.max_json_values:,}. Ask for netcdf or geotiff, a smaller bbox, a larger "
            "resolution_km, or fewer fields."
        )
    settings.limits.admit_grid(box.grid, options)
    return box
