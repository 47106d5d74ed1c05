"""From a caller's tables and choices to the bytes of an answer, for HTTP and the command line.

Planning reads and checks everything, and is cheap. Running the plan is not, so a server can look
at a plan's size before it decides where to run it.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from nordrain.errors import InvalidInput, TooLarge
from nordrain.formats import Format, formats_for
from nordrain.gauges import Background, Gauges, Points, read_background, read_gauges, read_points
from nordrain.geography.grid import Grid
from nordrain.limits import Limits
from nordrain.options import Options
from service.choices import Choices, GridChoices, invalid
from service.settings import Settings

if TYPE_CHECKING:
    import xarray as xr

    from nordrain.downscaler import Downscaler

Table = list[Any] | bytes | Path
"""Rows, the contents of a file, or a file's path."""

Checked = TypeVar("Checked", Gauges, Background, Points)

_FILE_READERS: dict[type, Callable[..., Any]] = {
    Gauges: read_gauges,
    Background: read_background,
    Points: read_points,
}
KM2_PER_NODE = 64
POINT_FORMATS = formats_for("point")


@dataclass(frozen=True)
class Tables:
    observations: Table | None = None
    background: Table | None = None
    points: Table | None = None


@dataclass(frozen=True)
class Answer:
    content: bytes
    warnings: list[str]


@dataclass(frozen=True)
class Plan:
    """A call that has been read, checked and found to be within the limits."""

    gauges: Gauges | None
    background: Background | None
    places: Grid | Points
    choices: Choices
    options: Options
    format: Format
    warnings: tuple[str, ...] = ()

    @property
    def values(self) -> int:
        """How many numbers the answer holds."""
        places = self.places.size if isinstance(self.places, Grid) else len(self.places)
        return places * self.values_per_place

    @property
    def values_per_place(self) -> int:
        return self.options.layer_count + self.format.values_per_row

    @property
    def effort(self) -> float:
        """The values, plus the nodes to encode: a coarse map of all Europe is small but slow."""
        if isinstance(self.places, Grid):
            area_km2 = self.places.size * self.places.resolution_km**2
        else:
            area_km2 = np.ptp(self.places.xy_km, axis=0).prod()
        return self.values + area_km2 / KM2_PER_NODE

    def run(self, downscaler: "Downscaler") -> Answer:
        dataset = self._predict(downscaler)
        dataset.attrs["warnings"] = [*dataset.attrs["warnings"], *self.warnings]
        return Answer(self.format.write(dataset), dataset.attrs["warnings"])

    def _predict(self, downscaler: "Downscaler") -> "xr.Dataset":
        arguments = self.choices.model_dump(exclude={"model"})
        arguments.update(fields=self.options.fields, background=self.background)
        if isinstance(self.places, Points):
            return downscaler.points(self.gauges, self.places, **arguments)
        arguments["resolution_km"] = self.places.resolution_km
        return downscaler.grid(self.gauges, **arguments)


def plan_points(tables: Tables, choices: Choices, format: Format, settings: Settings) -> Plan:
    if tables.points is None:
        raise invalid("points", "is missing. Give the places to answer for, each with lat and lon.")
    format.admit("point")
    options = _options(choices, format)
    gauges, background = _read_context(tables, choices, settings)
    points = _read(tables.points, Points, limits=settings.limits)
    return _within_limits(Plan(gauges, background, points, choices, options, format), settings)


def plan_grid(tables: Tables, choices: GridChoices, format: Format, settings: Settings) -> Plan:
    options = _options(choices, format)
    gauges, background = _read_context(tables, choices, settings)
    xy_km = next(table.xy_km for table in (gauges, background) if table)
    resolution_km = 1 if choices.resolution_km is None else choices.resolution_km
    grid = Grid.covering(choices.bbox, xy_km, resolution_km)
    plan = Plan(gauges, background, grid, choices, options, format)
    max_cells = settings.default_json_cells
    if format.is_text and choices.resolution_km is None and grid.size > max_cells:
        grid = replace(grid, resolution_km=grid.resolution_for(max_cells))
        warning = (
            f"Coarsened to {grid.resolution_km} km, to keep {format.name} within {max_cells:,} "
            "cells. For 1 km, ask for netcdf, a smaller bbox, or resolution_km=1."
        )
        plan = replace(plan, places=grid, warnings=(warning,))
    return _within_limits(plan, settings)


def _options(choices: Choices, format: Format) -> Options:
    fields = choices.fields and [*choices.fields, *format.needs]
    return Options(choices.quantiles, choices.thresholds_mm, choices.members, choices.seed, fields)


def _read_context(
    tables: Tables, choices: Choices, settings: Settings
) -> tuple[Gauges | None, Background | None]:
    if tables.observations is None and tables.background is None:
        raise invalid("observations", "is missing. Give gauge readings, a background, or both.")
    rules: dict[str, Any] = {"on_invalid": choices.on_invalid, "limits": settings.limits}
    gauges = background = None
    if tables.observations is not None:
        rules_of_gauges = rules | {"allow_empty": tables.background is not None}
        gauges = _read(tables.observations, Gauges, date=choices.date, **rules_of_gauges)
    if tables.background is not None:
        date = choices.date if gauges is None else gauges.date
        background = _read(tables.background, Background, date=date, **rules)
    return gauges, background


def _read(table: Table, kind: type[Checked], **rules: Any) -> Checked:
    if isinstance(table, list):
        return kind.from_table(table, **rules)
    try:
        return _FILE_READERS[kind](table, **rules)
    except InvalidInput as error:
        if kind is Gauges:
            raise
        # A line number alone would not say which of a call's files is meant.
        raise InvalidInput(f"In the {kind.__name__.lower()} file: {error}", error.faults) from None


def _within_limits(plan: Plan, settings: Settings) -> Plan:
    """Apply the library's limits now, so that a refusal need not wait its turn for the model."""
    settings.limits.admit_members(plan.options)  # first, since no coarser grid would cure it
    if plan.format.is_text and plan.values > settings.max_json_values:
        raise TooLarge(
            f"{plan.values:,} values ({plan.values_per_place:,} at each place) are too many "
            f"for {plan.format.name}: the limit for text (max_json_values) is "
            f"{settings.max_json_values:,}. Ask for {', '.join(_cures_for_text(plan, settings))}."
        )
    _admit(plan, settings.limits)
    return plan


def _admit(plan: Plan, limits: Limits) -> None:
    if isinstance(plan.places, Grid):
        limits.admit_grid(plan.places, plan.options)
    else:
        limits.admit_points(len(plan.places), plan.options)


def _cures_for_text(plan: Plan, settings: Settings) -> Iterator[str]:
    with suppress(TooLarge):
        _admit(plan, settings.limits)
        yield "NetCDF (f=netcdf, or a .nc file)"
    max_places = settings.max_json_values // plan.values_per_place
    if isinstance(plan.places, Grid):
        coarser = replace(plan.places, resolution_km=plan.places.resolution_for(max_places))
        if coarser.size <= max_places:
            yield f"resolution_km={coarser.resolution_km}"
        yield "a smaller bbox"
    else:
        yield "fewer points"
    yield "or fewer fields or members"
