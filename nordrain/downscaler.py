"""The one way in: gauges to a labelled dataset."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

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
from nordrain.inference.caveats import caveats
from nordrain.inference.forward import predict
from nordrain.inference.grid_targets import GridTargets
from nordrain.inference.layers import Layers
from nordrain.inference.search import nearest
from nordrain.inference.targets import PointTargets, Targets, TileTargets
from nordrain.limits import Limits
from nordrain.neural_process.inputs import Context
from nordrain.neural_process.places import Places
from nordrain.neural_process.weights import Weights, load_weights
from nordrain.options import AREA_MEMBERS, AreaOptions
from nordrain.products.areas import Areas
from nordrain.products.areas.cover import TILE_KM
from nordrain.products.areas.summary import sampling_caveats, summarise
from nordrain.request import Choices, Request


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

    @torch.inference_mode()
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

        `bbox` is west, south, east and north in degrees, an `Extent` in EPSG:3035, or "nordic"
        for NGCD's whole grid; by default the map covers the gauges plus 50 km. With `mask`, cells
        more than 5 km from land are NaN. `Choices` lists the other keywords. Raises InvalidInput
        or TooLarge.
        """
        request = Request.of(gauges, self.limits, **choices)
        grid = Grid.covering(bbox, request.xy_km, resolution_km)
        self.limits.admit_grid(grid, request.options)
        spacing_km = self.weights.model.config.spacing_km
        targets = GridTargets(grid, spacing_km, mask=mask, device=self.device)
        layers, attrs, _ = self._infer(request, targets)
        dataset = layers.dataset(("y", "x")).assign_attrs(attrs)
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

    @torch.inference_mode()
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
        layers, attrs, height_m = self._infer(request, targets, points.elevation_m)
        dataset = layers.dataset(("point",)).assign_attrs(attrs)
        given_m = points.elevation_m
        ids = np.full(len(points), None) if points.ids is None else points.ids
        return dataset.assign_coords(
            lat=("point", points.lat),
            lon=("point", points.lon),
            elevation_m=("point", np.where(np.isnan(given_m), height_m.cpu().numpy(), given_m)),
            id=("point", ids),
        )

    @torch.inference_mode()
    def areas(
        self,
        gauges: Gauges | pd.DataFrame | None,
        areas: Areas | object,
        **choices: Unpack[Choices],
    ) -> xr.Dataset:
        """Predict the mean over each of `areas` (GeoJSON, or with `__geo_interface__`), in order.

        `Choices` lists the keywords; `members` defaults to 100. For many days, pass the same
        `Areas` each time. Raises InvalidInput or TooLarge.
        """
        choices.setdefault("members", AREA_MEMBERS)
        request = Request.of(gauges, self.limits, AreaOptions, **choices)
        if not isinstance(areas, Areas):
            areas = Areas.from_geojson(areas, limits=self.limits)
        self.limits.admit_areas(areas, request.options)
        targets = TileTargets(areas.cover.corners_km, TILE_KM, self.device)
        layers, attrs, _ = self._infer(request.with_field("nearest_gauge_km"), targets)
        attrs["warnings"] += sampling_caveats(request.options)
        return summarise(layers, areas).assign_attrs(attrs)

    def check(self, gauges: Gauges | pd.DataFrame | None, **choices: Unpack[Choices]) -> xr.Dataset:
        """Judge each reading against what the other gauges predict there, in the input's order."""
        from nordrain.products.check import check_gauges  # which itself calls `points`

        return check_gauges(self, gauges, **choices)

    def _infer(
        self, request: Request, targets: Targets, given_height_m: Floats | None = None
    ) -> tuple[Layers, dict[str, Any], Tensor]:
        """Return the answer's makings, its attributes, and the terrain's height at the targets."""
        model, options = self.weights.model, request.options
        if len(request.background) and "background" not in model.config.context_sets:
            raise InvalidInput(f"The model {self.version} takes no background. Leave it out.")
        ground_m = self.terrain.height_m(targets.xy_km)
        places = targets.places(self._heights_m(given_height_m, ground_m))
        with_members = options.members_drawn > 0
        posterior = predict(model, self._context(request), places, loadings=with_members)
        layers = Layers(
            posterior, model.latent, targets, request.gauges.xy_km, options, request.date
        )
        credits = [*request.gauges.credits, *self.weights.provenance.credits, self.terrain.credit]
        attrs = {
            "model": self.version,
            "quantity": QUANTITY,
            "credits": list(dict.fromkeys(credits)),
            "warnings": [*request.warnings, *caveats(request.background, targets, ground_m)],
            "seed": options.seed,
            **request.period,
        }
        return layers, attrs, ground_m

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
            to_map=lambda map_km: map_km,
            nearest=nearest,
        )

    def _heights_m(self, given_m: Floats | None, ground_m: Tensor) -> Tensor:
        if given_m is None:
            return ground_m
        height_m = self._tensor(given_m)
        return torch.where(height_m.isnan(), ground_m, height_m)

    def _tensor(self, values: Floats) -> Tensor:
        return torch.from_numpy(values.astype(np.float32)).to(self.device)
