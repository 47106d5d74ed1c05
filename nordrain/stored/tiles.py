"""A stored day as XYZ tiles in Web Mercator, in the colours of the PNG map."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from nordrain.errors import invalid
from nordrain.fields import FIELDS
from nordrain.formats.png import scales
from nordrain.geography.projection import Floats, project_km
from nordrain.options import Options
from nordrain.stored.day import StoredDay
from nordrain.stored.fields import derive_masked

SIZE_PX = 256
MAX_ZOOM = 24
LAYERS = ("wet_probability", "mean_mm", "quantiles_mm", "exceedance")


@dataclass(frozen=True)
class Layer:
    """What a tile shows: one field, at one level if it is a list."""

    field: str
    options: Options

    @classmethod
    def of(
        cls, field: str, *, quantiles: Sequence[float] = (), thresholds_mm: Sequence[float] = ()
    ) -> Layer:
        if field not in LAYERS:
            raise invalid("layer", f"must be one of {', '.join(LAYERS)}.")
        for name, levels, owner, example in (
            ("quantiles", quantiles, "quantiles_mm", 0.9),
            ("thresholds_mm", thresholds_mm, "exceedance", 10),
        ):
            if field == owner and len(levels) != 1:
                raise invalid(name, f"needs one value for this layer, as in {name}={example}.")
            if field != owner and levels:
                raise invalid(name, f"is only for the layer {owner}. Leave it out.")
        return cls(field, Options(quantiles, thresholds_mm, fields=[field, "nearest_gauge_km"]))

    @property
    def title(self) -> str:
        if self.options.quantiles:
            return f"{self.options.quantiles[0] * 100:g}% quantile of the amount"
        if self.options.thresholds_mm:
            return f"Probability of more than {self.options.thresholds_mm[0]:g} mm"
        return FIELDS[self.field].long_name

    @property
    def scale(self) -> scales.Scale:
        return scales.AMOUNT if FIELDS[self.field].units == "mm" else scales.PROBABILITY


@dataclass(frozen=True)
class Tile:
    """`x` counts from the west and `y` from the north."""

    z: int
    x: int
    y: int

    def __post_init__(self) -> None:
        if not 0 <= self.z <= MAX_ZOOM:
            raise invalid("z", f"must be from 0 to {MAX_ZOOM}.")
        for name in "xy":
            if not 0 <= getattr(self, name) < 2**self.z:
                raise invalid(name, f"must be from 0 to {2**self.z - 1} at zoom {self.z}.")


def draw_tile(day: StoredDay, layer: Layer, tile: Tile) -> bytes:
    """Return a PNG: faded and hatched far from any gauge, and transparent where there is no map."""
    rows, columns = (index * SIZE_PX + np.arange(SIZE_PX) for index in (tile.y, tile.x))
    xy_km = _centres_km(rows, columns, SIZE_PX * 2**tile.z)
    fields = derive_masked(day.sample(xy_km[..., 0], xy_km[..., 1]), layer.options)
    colours = layer.scale.paint(fields[layer.field][0])
    rgba = scales.faded(colours, fields["nearest_gauge_km"][0], scales.hatching(rows, columns))
    content = io.BytesIO()
    Image.fromarray(np.rint(rgba * 255).astype(np.uint8)).save(content, "png")
    return content.getvalue()


def _centres_km(rows: np.ndarray, columns: np.ndarray, world_px: int) -> Floats:
    lon = (columns + 0.5) / world_px * 360 - 180
    lat = np.degrees(np.arctan(np.sinh(np.pi * (1 - 2 * (rows + 0.5) / world_px))))
    return project_km(*np.broadcast_arrays(lat[:, None], lon))
