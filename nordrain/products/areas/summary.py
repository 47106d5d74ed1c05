"""From the cells' members to the distribution of each area's rain."""

from collections.abc import Callable, Iterator

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from nordrain.cancellation import stop_if_cancelled
from nordrain.inference.layers import Layers, labelled
from nordrain.options import Options
from nordrain.products.areas.polygons import Areas

TOO_FEW_MEMBERS = (
    "{members:,} members cannot resolve the quantile {level:g}, so it is the most extreme of them. "
    "Ask for more members."
)


def summarise(layers: Layers, areas: Areas) -> xr.Dataset:
    """Average each member over each area first, and take the statistics after."""
    cover, options = areas.cover, layers.options
    means_mm, peaks_mm = np.empty((2, options.members_drawn, len(areas)), np.float32)
    for member in range(options.members_drawn):  # one at a time, so that memory stays flat
        stop_if_cancelled()
        amount_mm = layers.member_mm(member).cpu().numpy()
        means_mm[member] = cover.mean(amount_mm)
        if "exceedance_anywhere" in options.fields:
            peaks_mm[member] = cover.peak(amount_mm)

    def share_above(amounts_mm: NDArray[np.float32]) -> NDArray[np.float64]:
        return np.stack([(amounts_mm > mm).mean(0) for mm in options.thresholds_mm])

    recipes: dict[str, Callable[[], NDArray[np.floating]]] = {
        # The mean of means needs no members, and so holds no sampling noise.
        "mean_mm": lambda: cover.mean(layers.posterior.marginal.mean_mm.cpu().numpy()),
        # A further draw falls below the kth of n with chance k / (n + 1). NumPy's default
        # would make every interval too narrow.
        "quantiles_mm": lambda: np.quantile(means_mm, options.quantiles, axis=0, method="weibull"),
        "exceedance": lambda: share_above(means_mm),
        "exceedance_anywhere": lambda: share_above(peaks_mm),
        "members_mm": lambda: means_mm,
        "nearest_gauge_km": lambda: cover.mean(layers.nearest_gauge_km().float().numpy()),
    }
    values = {name: recipes[name]().astype(np.float32) for name in options.fields}
    return labelled(values, ("area",), options).assign_coords(
        id=("area", areas.ids.copy()),
        geometry=("area", areas.geometries.copy()),
        area_km2=("area", areas.area_km2, {"long_name": "Area", "units": "km2"}),
    )


def sampling_caveats(options: Options) -> Iterator[str]:
    if "quantiles_mm" in options.fields:
        level = max(options.quantiles, key=lambda level: abs(level - 0.5))
        if round(min(level, 1 - level) * (options.members + 1), 6) < 1:
            yield TOO_FEW_MEMBERS.format(members=options.members, level=level)
