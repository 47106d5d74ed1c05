"""The one way in: gauges to a labelled dataset."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd
import torch
import xarray as xr
from torch import Tensor

from nordrain import assets
from nordrain.devices import choose_device
from nordrain.errors import InvalidInput
from nordrain.fields import QUANTITY
from nordrain.gauges import Gauges, Points
from nordrain.geography import projection
from nordrain.geography.grid import Bbox, Grid
from nordrain.geography.projection import Floats
from nordrain.geography.terrain import Terrain
from nordrain.inference.forward import predict
from nordrain.inference.layers import Layers
from nordrain.inference.targets import GridTargets, PointTargets, Targets
from nordrain.limits import Limits
from nordrain.neural_process.inputs import Context, Places
from nordrain.neural_process.weights import Weights, load_weights
from nordrain.request import Choices, Request

NO_TERRAIN = (
    "There is no terrain for {count:,} of the places asked for. "
    "Heights there come from the request, where it gives them."
)
ALL_AT_SEA = "Every cell is more than 5 km from land, and so is masked. Turn mask off to get them."
BACKGROUND_ELSEWHERE = "The background covers none of the places asked for."
BACKGROUND_MARGIN_KM = 50


@dataclass(frozen=True)
class Downscaler:
    """Turns one day's gauges into the distribution of rain anywhere. Safe to share by threads."""

    weights: Weights
    terrain: Terrain
    limits: Limits
    device: torch.device

    def __post_init__(self) -> None:
        self.weights.model.to(self.device).requires_grad_(False)

    @classmethod
    def load(
        cls,
        path: str | Path | None = None,
        *,
        terrain: str | Path | None = None,
        limits: Limits | None = None,
        device: str | None = None,
    ) -> Downscaler:
        """Load the shipped model and terrain, or a model file and a height raster of your own."""
        chosen = choose_device(device)
        weights = load_weights(Path(path or assets.MODEL))
        if terrain is None:
            ground = Terrain.shipped()
        else:
            from nordrain.geography.raster import read_terrain  # GDAL is slow to import

            ground = read_terrain(Path(terrain))
        return cls(weights, ground.to(chosen), limits or Limits(), chosen)

    @property
    def version(self) -> str:
        """Names the weights, and the terrain if it is not the shipped one."""
        own = f"+terrain-{self.terrain.checksum}" if self.terrain.checksum else ""
        return self.weights.version + own

    def grid(
        self,
        gauges: Gauges | pd.DataFrame | None,
        *,
        bbox: Bbox | None = None,
        resolution_km: float = 1,
        mask: bool = True,
        **choices: Unpack[Choices],
    ) -> xr.Dataset:
        """Map the day on cells of EPSG:3035, with dimensions `y` (north first) and `x`.

        `bbox` is west, south, east and north in degrees, or "nordic" for NGCD's whole grid; by
        default the map covers the gauges plus 50 km. With `mask`, cells more than 5 km from land
        are NaN. `Choices` lists the other keywords. Raises InvalidInput or TooLarge.
        """
        request = Request.of(gauges, self.limits, **choices)
        grid = Grid.covering(bbox, request.xy_km, resolution_km)
        self.limits.admit_grid(grid, request.options)
        targets = GridTargets(grid, mask=mask, device=self.device)
        dataset, _ = self._answer(request, targets, ("y", "x"))
        gauge_x, gauge_y = request.gauges.xy_km.T * 1000
        dataset.attrs.update(crs=projection.CRS, resolution_km=grid.resolution_km)
        if not len(request.gauges):  # so that a picture can show where the evidence ends
            for name, axis_m in zip("xy", request.background.xy_km.T * 1000, strict=True):
                dataset.coords[f"background_{name}"] = ("background_point", axis_m)
        return dataset.assign_coords(
            x=("x", grid.x_km * 1000, {"units": "m"}),
            y=("y", grid.y_km * 1000, {"units": "m"}),
            gauge_x=("gauge", gauge_x),
            gauge_y=("gauge", gauge_y),
            gauge_amount_mm=("gauge", request.gauges.amount_mm),
        )

    def points(
        self,
        gauges: Gauges | pd.DataFrame | None,
        points: Points | pd.DataFrame,
        **choices: Unpack[Choices],
    ) -> xr.Dataset:
        """Predict at `points` (`lat`, `lon`, and optionally `elevation_m` and `id`), in order.

        `Choices` lists the keywords. Raises InvalidInput or TooLarge.
        """
        request = Request.of(gauges, self.limits, **choices).with_field("nearest_gauge_km")
        if not isinstance(points, Points):
            points = Points.from_table(points, limits=self.limits)
        self.limits.admit_points(len(points), request.options)
        targets = PointTargets(self._tensor(points.xy_km))
        dataset, height_m = self._answer(request, targets, ("point",), points.elevation_m)
        given_m = points.elevation_m
        ids = np.full(len(points), None) if points.ids is None else points.ids
        return dataset.assign_coords(
            lat=("point", points.lat),
            lon=("point", points.lon),
            elevation_m=("point", np.where(np.isnan(given_m), height_m.cpu().numpy(), given_m)),
            id=("point", ids),
        )

    @torch.inference_mode()
    def _answer(
        self,
        request: Request,
        targets: Targets,
        dims: tuple[str, ...],
        given_height_m: Floats | None = None,
    ) -> tuple[xr.Dataset, Tensor]:
        """Return the answer, and the terrain's height at the targets."""
        model, options = self.weights.model, request.options
        if len(request.background) and "background" not in model.config.context_sets:
            raise InvalidInput(f"The model {self.version} takes no background. Leave it out.")
        ground_m = self.terrain.height_m(targets.xy_km)
        places = Places(targets.xy_km[None], self._heights_m(given_height_m, ground_m)[None])
        with_members = "members_mm" in options.fields
        posterior = predict(model, self._context(request), places, loadings=with_members)
        layers = Layers(
            posterior, model.latent, targets, request.gauges.xy_km, options, request.date
        )

        dataset = layers.dataset(dims)
        dataset.attrs.update(
            model=self.version,
            quantity=QUANTITY,
            credits=[*self.weights.provenance.credits, self.terrain.credit],
            warnings=[*request.warnings, *self._caveats(request, targets.xy_km, ground_m)],
            seed=options.seed,
            **request.period,
        )
        return dataset, ground_m

    def _caveats(self, request: Request, xy_km: Tensor, ground_m: Tensor) -> Iterator[str]:
        if not len(xy_km):
            yield ALL_AT_SEA
        elif len(request.background):
            low_km, high_km = self._tensor(request.background.xy_km).aminmax(dim=0)
            beyond_km = (xy_km - xy_km.clamp(low_km, high_km)).abs_().amax(1)
            if beyond_km.min() > BACKGROUND_MARGIN_KM:
                yield BACKGROUND_ELSEWHERE
        if unknown := int(ground_m.isnan().sum()):
            yield NO_TERRAIN.format(count=unknown)

    def _context(self, request: Request) -> Context:
        xy_km = self._tensor(request.gauges.xy_km)
        height_m = self._heights_m(request.gauges.elevation_m, self.terrain.height_m(xy_km))
        return Context(
            Places(xy_km[None], height_m[None]),
            self._tensor(request.gauges.amount_mm)[None],
            self._tensor(request.background.xy_km)[None],
            self._tensor(request.background.amount_mm)[None],
            torch.tensor([request.date.month if request.date else 0], device=self.device),
            self.terrain,
            to_map=lambda lattice_km: lattice_km[None],
        )

    def _heights_m(self, given_m: Floats | None, ground_m: Tensor) -> Tensor:
        if given_m is None:
            return ground_m
        height_m = self._tensor(given_m)
        return torch.where(height_m.isnan(), ground_m, height_m)

    def _tensor(self, values: Floats) -> Tensor:
        return torch.from_numpy(values.astype(np.float32)).to(self.device)
