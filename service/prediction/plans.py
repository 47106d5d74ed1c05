"""A call that is ready to run, and the limits that it was held to."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

from nordrain.errors import TooLarge
from nordrain.formats import Format
from nordrain.geography.grid import Grid
from nordrain.options import Options
from service.choices import AreaChoices, Choices, GridChoices, invalid
from service.prediction.tables import Evidence, Tables
from service.prediction.targets import AtGauges, AtPoints, OnGrid, OverAreas, Target
from service.settings import Settings

if TYPE_CHECKING:
    import xarray as xr

    from nordrain.downscaler import Downscaler


@dataclass(frozen=True)
class Plan:
    """A call that has been read, checked and found to be within the limits."""

    evidence: Evidence
    target: Target
    choices: Choices
    options: Options
    format: Format
    warnings: tuple[str, ...] = ()

    @property
    def values(self) -> int:
        """How many numbers the answer holds."""
        return len(self.target) * self.values_per_place

    @property
    def values_per_place(self) -> int:
        return self.options.layer_count + self.format.values_per_row

    @property
    def effort(self) -> float:
        return self.values + self.target.work(self.options)

    def predict(self, downscaler: "Downscaler") -> "xr.Dataset":
        choices = asdict(self.options) | {
            "date": self.choices.date,
            "background": self.evidence.background,
        }
        dataset = self.target.predict(downscaler, self.evidence.gauges, **choices)
        return dataset.assign_attrs(warnings=[*dataset.attrs["warnings"], *self.warnings])

    def run(self, downscaler: "Downscaler") -> bytes:
        return self.format.write(self.predict(downscaler))


def plan_points(tables: Tables, choices: Choices, format: Format, settings: Settings) -> Plan:
    target = AtPoints(tables.read_points(settings.limits))
    return _plan(tables.read_evidence(choices, settings), target, choices, format, settings)


def plan_areas(tables: Tables, choices: AreaChoices, format: Format, settings: Settings) -> Plan:
    target = OverAreas(tables.read_areas(choices.id_property, settings.limits))
    return _plan(tables.read_evidence(choices, settings), target, choices, format, settings)


def plan_check(tables: Tables, choices: Choices, format: Format, settings: Settings) -> Plan:
    evidence = tables.read_evidence(choices, settings)
    if not evidence.gauges:
        raise invalid("observations", "has no usable gauge to check. Give some, or a stored day.")
    return _plan(evidence, AtGauges(evidence.gauges), choices, format, settings)


def plan_grid(tables: Tables, choices: GridChoices, format: Format, settings: Settings) -> Plan:
    evidence = tables.read_evidence(choices, settings)
    resolution_km = 1 if choices.resolution_km is None else choices.resolution_km
    grid = Grid.covering(choices.bbox, evidence.xy_km, resolution_km)
    target, max_cells = OnGrid(grid, choices.bbox, choices.mask), settings.default_json_cells
    if not (format.is_text and choices.resolution_km is None and grid.size > max_cells):
        return _plan(evidence, target, choices, format, settings)
    target = target.coarsened(max_cells)
    warning = (
        f"Coarsened to {target.grid.resolution_km} km, to keep {format.name} within {max_cells:,} "
        "cells. For 1 km, ask for netcdf, geotiff, a smaller bbox, or resolution_km=1."
    )
    return replace(_plan(evidence, target, choices, format, settings), warnings=(warning,))


def _plan(
    evidence: Evidence, target: Target, choices: Choices, format: Format, settings: Settings
) -> Plan:
    format.admit(target.kind)
    fields = choices.fields and [*choices.fields, *format.needs]
    options = target.options_type(
        choices.quantiles, choices.thresholds_mm, choices.members, choices.seed, fields
    )
    if evidence.gauges is not None:
        # Without their rows, the same gauges in another order make the same plan, and share a
        # place in the cache.
        evidence = replace(evidence, gauges=replace(evidence.gauges, given=None))
    plan = Plan(evidence, target, choices, options, format)
    _admit(plan, settings)
    return plan


def _admit(plan: Plan, settings: Settings) -> None:
    """Apply the library's limits now, so that a refusal need not wait its turn for the model."""
    settings.limits.admit_members(plan.options)  # first, since no coarser grid would cure it
    if plan.format.is_text and plan.values > settings.max_json_values:
        raise TooLarge(
            f"{plan.values:,} values ({plan.values_per_place:,} at each place) are too many "
            f"for {plan.format.name}: the limit for text (max_json_values) is "
            f"{settings.max_json_values:,}. Ask for {', '.join(_cures_for_text(plan, settings))}."
        )
    plan.target.admit(settings.limits, plan.options)


def _cures_for_text(plan: Plan, settings: Settings) -> Iterator[str]:
    with suppress(TooLarge):
        plan.target.admit(settings.limits, plan.options)
        yield "NetCDF (f=netcdf, or a .nc file)"
    yield from plan.target.cures(settings.max_json_values // plan.values_per_place)
    yield "or fewer fields or members"
