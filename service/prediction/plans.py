"""A call that is ready to run, and the limits that it was held to."""

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

from nordrain.errors import invalid
from nordrain.formats import Content, Format
from nordrain.geography.grid import Grid
from nordrain.options import Options
from service.choices import AreaChoices, Choices, GridChoices
from service.prediction.sizing import admit, fit_to_text, values_per_place
from service.prediction.tables import Evidence, Tables
from service.prediction.targets import AtGauges, AtPoints, OnGrid, OverAreas, Target
from service.settings import Settings

if TYPE_CHECKING:
    import xarray as xr

    from nordrain.downscaler import Downscaler

UNNAMED_AREAS = (
    "Areas without an id, known only by their order: {count:,}. "
    "Set id_property to the property that names them."
)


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
        return len(self.target) * values_per_place(self.options, self.format)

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

    def run(self, downscaler: "Downscaler") -> Content:
        return self.format.write(self.predict(downscaler))


def plan_points(tables: Tables, choices: Choices, format: Format, settings: Settings) -> Plan:
    target = AtPoints(tables.read_points(settings.limits))
    return _plan(tables.read_evidence(choices, settings), target, choices, format, settings)


def plan_areas(tables: Tables, choices: AreaChoices, format: Format, settings: Settings) -> Plan:
    areas = tables.read_areas(choices.id_property, settings.limits)
    evidence, unnamed = tables.read_evidence(choices, settings), list(areas.ids).count(None)
    plan = _plan(evidence, OverAreas(areas), choices, format, settings)
    if unnamed and len(areas) > 1:
        return replace(plan, warnings=(UNNAMED_AREAS.format(count=unnamed),))
    return plan


def plan_check(tables: Tables, choices: Choices, format: Format, settings: Settings) -> Plan:
    evidence = tables.read_evidence(choices, settings)
    if not evidence.gauges:
        raise invalid("observations", "has no usable gauge to check. Give some, or a stored day.")
    return _plan(evidence, AtGauges(evidence.gauges), choices, format, settings)


def plan_grid(tables: Tables, choices: GridChoices, format: Format, settings: Settings) -> Plan:
    evidence = tables.read_evidence(choices, settings)
    resolution_km = 1 if choices.resolution_km is None else choices.resolution_km
    grid = Grid.covering(choices.bbox, evidence.xy_km, resolution_km)
    whole = OnGrid(grid, choices.bbox, choices.mask)
    target, warnings = fit_to_text(whole, choices.resolution_km, format, settings)
    return replace(_plan(evidence, target, choices, format, settings), warnings=warnings)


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
    admit(target, options, format, settings)
    return Plan(evidence, target, choices, options, format)
