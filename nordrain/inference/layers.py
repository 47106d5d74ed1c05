"""From each place's distribution to the fields that were asked for."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import xarray as xr
from scipy.spatial import KDTree
from torch import Tensor

from nordrain.cancellation import stop_if_cancelled
from nordrain.geography.projection import Floats
from nordrain.inference.forward import Posterior
from nordrain.inference.targets import Layer, Targets
from nordrain.neural_process.latent import LocalisedLatent
from nordrain.options import Options


@dataclass(frozen=True)
class Layers:
    posterior: Posterior
    latent: LocalisedLatent
    targets: Targets
    gauge_xy_km: Floats
    options: Options
    date: dt.date | None

    def dataset(self, dims: tuple[str, ...]) -> xr.Dataset:
        marginal, options = self.posterior.marginal, self.options
        number = marginal.shape.new_tensor
        # For each field, how to compute one of its levels.
        recipes: dict[str, Callable[[Any], Tensor]] = {
            "wet_probability": lambda _: marginal.wet_probability,
            "gamma_shape": lambda _: marginal.shape,
            "gamma_scale_mm": lambda _: marginal.scale_mm,
            "mean_mm": lambda _: marginal.mean_mm,
            "quantiles_mm": marginal.quantile_mm,
            "exceedance": lambda mm: marginal.exceedance(number(mm)),
            "members_mm": self.member_mm,
            "nearest_gauge_km": lambda _: self.nearest_gauge_km(),
        }
        values = {}
        for name in options.fields:
            leading = options.offered[name].layer
            levels = options.levels(leading) if leading else [0]
            stack = np.empty((len(levels), *self.targets.shape), np.float32)
            for layer, level in zip(stack, levels, strict=True):
                stop_if_cancelled()
                self.targets.lay_out(recipes[name](level), layer)
            values[name] = stack if leading else stack[0]
        return labelled(values, dims, options)

    def member_mm(self, member: int) -> Tensor:
        """Pass the latent through the published quantile function, so that the two agree."""
        day, loadings = self.date.toordinal() if self.date else 0, self.posterior.loadings
        noise = self.latent.noise(self.options.seed, member, day, loadings.device)
        return self.posterior.marginal.amount_mm_at(self.targets.scores(noise, loadings))

    def nearest_gauge_km(self) -> Tensor:
        if not len(self.gauge_xy_km):
            return torch.full(self.posterior.marginal.shape.shape, torch.nan)
        return self.targets.distance_km(KDTree(self.gauge_xy_km))


def labelled(values: Mapping[str, Layer], dims: tuple[str, ...], options: Options) -> xr.Dataset:
    """Give each field its description, and each list its leading dimension."""
    variables, coords = {}, {}
    for name, array in values.items():
        field = options.offered[name]
        attrs = {"long_name": field.long_name, "units": field.units}
        variables[name] = ((field.layer, *dims) if field.layer else dims, array, attrs)
        if field.layer:
            coords[field.layer] = np.array(options.levels(field.layer))
    return xr.Dataset(variables, coords)
