"""From physical units to the network's context sets, the same way in training and serving."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import torch
from torch import Tensor

from nordrain.geography.terrain import Terrain
from nordrain.neural_process.comparison import compare_gauges
from nordrain.neural_process.lattice import Lattice
from nordrain.neural_process.normals import Normals
from nordrain.neural_process.places import Places
from nordrain.neural_process.set_conv import ContextSet, Gridded, Scattered, block_means

if TYPE_CHECKING:
    from jaxtyping import Bool, Float, Int

VALUE_COUNTS = {"gauges": 9, "terrain": 2, "background": 2, "normals": 2}
"""The context sets that a model may list, and how many values each has."""
HEIGHT_VALUES = 3
GROUND_SAMPLES = 2
"""Along each side of a lattice cell. Interpolated, they cover all of its 2 km terrain cells."""


class Search(Protocol):
    def __call__(
        self,
        xy_km: Float[Tensor, "task place 2"],
        asked: Bool[Tensor, "task place"],
        source_xy_km: Float[Tensor, "task source 2"],
        present: Bool[Tensor, "task source"],
        count: int,
    ) -> Int[Tensor, "asked count"]:
        """Return each place's nearest sources, numbered through the present ones, or -1."""


@dataclass(frozen=True)
class Context:
    """All that is known about a day. An amount that is NaN marks a place that is absent."""

    gauges: Places
    gauge_mm: Float[Tensor, "task gauge"]
    background_xy_km: Float[Tensor, "task point 2"]
    background_mm: Float[Tensor, "task point"]
    month: Int[Tensor, " task"]
    """0 where the day has no date."""
    terrain: Terrain
    to_map: Callable[[Float[Tensor, "#task y x 2"]], Float[Tensor, "task y x 2"]]
    """Where positions lie in EPSG:3035. Training turns and stretches its crops."""
    nearest: Search


@dataclass(frozen=True)
class Features:
    """A context as the network takes it, on one lattice."""

    sets: dict[str, ContextSet]
    regional: Scattered
    gauge_values: Float[Tensor, "task*gauge value"]
    mean_ground_m: Float[Tensor, "task 1 y x"]

    @classmethod
    def of(cls, context: Context, lattice: Lattice, normals: Normals | None) -> Features:
        gauges, gauge_mm = context.gauges, context.gauge_mm
        map_km = context.to_map(lattice.centres_km(gauge_mm.device, GROUND_SAMPLES)[None])
        ground_m = context.terrain.height_m(map_km)
        mean_ground_m = block_means(ground_m[:, None], GROUND_SAMPLES)
        around_m = lattice.surround(gauges.xy_km).gather(mean_ground_m.reshape(-1, 1))
        heights = height_values(gauges.height_m, around_m.view_as(gauge_mm))
        compared, regional = compare_gauges(context)
        gauge_values = torch.cat([_amount_values(gauge_mm), heights, compared], dim=-1)
        background_values = _amount_values(context.background_mm)[..., :2]
        ground_values = torch.stack([ground_m / 1000, ground_m.clamp(max=1)]).movedim(0, -1)
        sets: dict[str, ContextSet] = {
            "gauges": Scattered(gauges.xy_km, gauge_values, gauge_mm.isfinite()),
            "terrain": Gridded(ground_values, ground_m.isfinite()),
            "background": Scattered(
                context.background_xy_km,
                background_values,
                context.background_mm.isfinite(),
                saturate=True,
            ),
        }
        if normals is not None:
            normal_mm = normals(context.month, map_km)
            sets["normals"] = Gridded(_amount_values(normal_mm)[..., :2], normal_mm.isfinite())
        by_region = Scattered(gauges.xy_km, regional, gauge_mm.isfinite())
        return cls(sets, by_region, gauge_values.flatten(0, 1), mean_ground_m)


def height_values(height_m: Tensor, around_m: Tensor) -> Tensor:
    """Return the height above the surroundings, the height above the sea, and if it is known."""
    above = ((height_m - around_m) / 300).clamp_(-5, 5)
    # Stacked on the first axis, which is several times faster for a block of cells.
    return torch.stack([above, height_m / 1000, height_m * 0 + 1]).nan_to_num_().movedim(0, -1)


def _amount_values(amount_mm: Tensor) -> Tensor:
    """The root resolves heavy rain, the logarithm light rain, and the flag the edge of the rain."""
    amount_mm = amount_mm.nan_to_num()
    return torch.stack([amount_mm.sqrt() / 2, amount_mm.log1p() / 2, amount_mm.sign()], dim=-1)
