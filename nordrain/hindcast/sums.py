"""Sums over several days. Each member is summed first, and the statistics are taken after."""

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from nordrain.options import Options

SUMMED = ("mean_mm", "quantiles_mm", "exceedance", "members_mm")


def sums(days: xr.Dataset, length: int, count: int, options: Options) -> dict[str, xr.Variable]:
    """Return the sums that end on the last `count` of `days`, whose last dimension is time."""
    values = {}
    if "mean_mm" in days:
        values["mean_mm"] = _running(days["mean_mm"].values, length, count)
    if "members_mm" in days:
        members_mm = values["members_mm"] = _running(days["members_mm"].values, length, count)
        if "quantiles_mm" in days:
            values["quantiles_mm"] = np.quantile(members_mm, options.quantiles, 0, method="weibull")
        if "exceedance" in days:
            shares = [(members_mm > mm).mean(0) for mm in options.thresholds_mm]
            values["exceedance"] = np.where(np.isnan(members_mm[0]), np.nan, shares)
    return {
        f"sum_{length}d_{name}": _described(values[name], days.variables[name], length)
        for name in SUMMED
        if name in options.fields
    }


def _running(daily_mm: NDArray[np.float32], length: int, count: int) -> NDArray[np.floating]:
    """A window that has a missing day, or reaches before the first, is NaN."""
    before = np.full((*daily_mm.shape[:-1], length - 1), np.nan, np.float32)
    windows = sliding_window_view(np.concatenate([before, daily_mm], axis=-1), length, axis=-1)
    return windows[..., -count:, :].sum(-1)


def _described(values: NDArray[np.floating], daily: xr.Variable, length: int) -> xr.Variable:
    # The time bounds are those of one day, so "time: sum" would be untrue.
    attrs = {name: text for name, text in daily.attrs.items() if name != "cell_methods"}
    attrs["long_name"] += f", for the sum over the {length} days that end with this one"
    return xr.Variable(daily.dims, values.astype(np.float32), attrs)
