"""From each place's distribution to the fields that were asked for."""

from __future__ import annotations

import datetime as dt
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import xarray as xr
from scipy.spatial import KDTree
from torch import Tensor

from nordrain.fields import FIELDS
from nordrain.geography.projection import Floats
from nordrain.inference.forward import Posterior
from nordrain.inference.targets import Targets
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
        # For each field, its levels and how to compute one of them.
        recipes: dict[str, tuple[Sequence[Any], Callable[[Any], Tensor]]] = {
            "wet_probability": ([None], lambda _: marginal.wet_probability),
            "gamma_shape": ([None], lambda _: marginal.shape),
            "gamma_scale_mm": ([None], lambda _: marginal.scale_mm),
            "mean_mm": ([None], lambda _: marginal.mean_mm),
            "quantiles_mm": (options.quantiles, marginal.quantile_mm),
            "exceedance": (options.thresholds_mm, lambda mm: marginal.exceedance(number(mm))),
            "members_mm": (range(options.members), self._member_mm),
            "nearest_gauge_km": ([None], lambda _: self._nearest_gauge_km()),
        }
        variables, coords = {}, {}
        for name in options.fields:
            field, (levels, compute) = FIELDS[name], recipes[name]
            values = np.empty((len(levels), *self.targets.shape), np.float32)
            for layer, level in zip(values, levels, strict=True):
                self.targets.lay_out(compute(level), layer)
            attrs = {"long_name": field.long_name, "units": field.units}
            if field.layer:
                variables[name] = ((field.layer, *dims), values, attrs)
                coords[field.layer] = np.array(levels)
            else:
                variables[name] = (dims, values[0], attrs)
        return xr.Dataset(variables, coords)

    def _member_mm(self, member: int) -> Tensor:
        """Pass the latent through the published quantile function, so that the two agree."""
        day, loadings = self.date.toordinal() if self.date else 0, self.posterior.loadings
        noise = self.targets.noise(
            self.latent.noise(self.options.seed, member, day, loadings.device)
        )
        return self.posterior.marginal.amount_mm_at(noise.mul_(loadings).sum(0))

    def _nearest_gauge_km(self) -> Tensor:
        xy_km = self.targets.xy_km.cpu()
        if not len(self.gauge_xy_km):
            return torch.full((len(xy_km),), torch.nan)
        workers = torch.get_num_threads() if len(xy_km) > 10_000 else 1
        return torch.from_numpy(KDTree(self.gauge_xy_km).query(xy_km.numpy(), workers=workers)[0])
