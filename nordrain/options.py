"""What a caller wants to know about each place."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import ClassVar

from nordrain.errors import invalid
from nordrain.fields import AREA_FIELDS, FIELDS, Field

MAX_LEVELS = 200
"""The most quantiles, and the most thresholds, in one call."""
EXTREME_QUANTILE = 1e-6
MAX_THRESHOLD_MM = 10_000
MAX_SEED = 2**63 - 1
AREA_MEMBERS = 100
"""The members behind an area's distribution, unless the caller says otherwise."""
_OPTION_OF_LAYER = {"quantile": "quantiles", "threshold_mm": "thresholds_mm", "member": "members"}


@dataclass(frozen=True, init=False)
class Options:
    """Validated options. `fields` defaults to all that apply, and holds them in a fixed order."""

    offered: ClassVar[Mapping[str, Field]] = FIELDS

    quantiles: tuple[float, ...]
    thresholds_mm: tuple[float, ...]
    members: int
    seed: int
    fields: tuple[str, ...]

    def __init__(
        self,
        quantiles: Iterable[float] = (),
        thresholds_mm: Iterable[float] = (),
        members: int = 0,
        seed: int = 0,
        fields: Iterable[str] | None = None,
    ) -> None:
        vars(self).update(
            quantiles=_levels("quantiles", quantiles, EXTREME_QUANTILE, 1 - EXTREME_QUANTILE),
            thresholds_mm=_levels("thresholds_mm", thresholds_mm, 0, MAX_THRESHOLD_MM),
            members=_count("members", members),
            seed=_count("seed", seed),
        )
        vars(self).update(fields=self._resolve(fields))

    @property
    def layer_count(self) -> int:
        """How many values each place gets."""
        return sum(self._layers(name) for name in self.fields)

    @property
    def members_drawn(self) -> int:
        """How many members must be computed for the fields."""
        return self.members if "members_mm" in self.fields else 0

    def levels(self, layer: str) -> Sequence[float]:
        """Return the values along a field's leading dimension."""
        lists = {"quantile": self.quantiles, "threshold_mm": self.thresholds_mm}
        return lists.get(layer, range(self.members))

    def _layers(self, name: str) -> int:
        layer = self.offered[name].layer
        return len(self.levels(layer)) if layer else 1

    def _resolve(self, fields: Iterable[str] | None) -> tuple[str, ...]:
        if fields is None:
            return tuple(name for name in self.offered if self._layers(name))
        asked = [fields] if isinstance(fields, str) else list(fields)
        if not asked:
            raise invalid(
                "fields", "is empty. Name at least one field, or leave it out to get all."
            )
        for name in asked:
            if name not in self.offered:
                known = ", ".join(self.offered)
                raise invalid("fields", f"has the unknown {name!r:.40}. Choose from {known}.")
            if (layer := self.offered[name].layer) and not self._layers(name):
                raise invalid("fields", f"names {name}, which needs {_OPTION_OF_LAYER[layer]}.")
        return tuple(name for name in self.offered if name in asked)


class AreaOptions(Options):
    """An area has fields of its own, and all its lists come from members."""

    offered = AREA_FIELDS

    @property
    def members_drawn(self) -> int:
        return self.members if any(AREA_FIELDS[name].layer for name in self.fields) else 0

    def _resolve(self, fields: Iterable[str] | None) -> tuple[str, ...]:
        resolved = super()._resolve(fields)
        if not self.members and any(AREA_FIELDS[name].layer for name in resolved):
            raise invalid(
                "members",
                "is 0, but an area's quantiles and exceedances come from members. "
                f"Leave it out to get {AREA_MEMBERS}.",
            )
        return resolved


def _levels(name: str, given: Iterable[float], low: float, high: float) -> tuple[float, ...]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise invalid(name, "must be a list of numbers.")
    levels = tuple(given)
    if len(levels) > MAX_LEVELS:
        raise invalid(name, f"has {len(levels)} values, and the limit is {MAX_LEVELS}.")
    for level in levels:
        if isinstance(level, bool) or not isinstance(level, Real) or not low <= level <= high:
            raise invalid(name, f"has {level!r:.40}. Give numbers from {low:g} to {high:g}.")
    return tuple(abs(float(level)) for level in levels)  # abs turns -0.0 into 0.0


def _count(name: str, value: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 0 <= value <= MAX_SEED:
        raise invalid(name, f"must be a whole number from 0 to {MAX_SEED}.")
    return int(value)
