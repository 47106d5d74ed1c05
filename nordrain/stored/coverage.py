"""The cells of a stored map, and what to say of places that it has no value for."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pyproj.enums import TransformDirection

from nordrain.errors import Fault, InvalidInput
from nordrain.geography import land, projection
from nordrain.geography.grid import Bbox, Grid
from nordrain.geography.projection import Floats

Cells = NDArray[np.intp]
"""Cells numbered row by row from the north-west corner, or `OUTSIDE`."""
OUTSIDE = -1

_CURE = "Predict from the day's gauges to get a value there."


class NotCovered(InvalidInput):
    """The stored map has no value at the place."""


@dataclass(frozen=True)
class Coverage(Grid):
    """A grid whose extent ends at the edges of its cells."""

    @cached_property
    def bbox(self) -> tuple[float, ...]:
        """West, south, east and north, in degrees, of a box that holds every cell."""
        west_m, south_m, east_m, north_m = (edge_km * 1000 for edge_km in self.extent_km)
        edges = projection.transformer().transform_bounds(
            west_m, south_m, east_m, north_m, direction=TransformDirection.INVERSE
        )
        return tuple(round(edge, 4) for edge in edges)

    def locate(self, x_km: Floats, y_km: Floats) -> Cells:
        """Return the cell that holds each place. The arguments broadcast."""
        west, south, east, north = self.extent_km
        inside = (west <= x_km) & (x_km < east) & (south < y_km) & (y_km <= north)
        with np.errstate(invalid="ignore"):  # the far side of the Earth projects to infinity
            row, column = (north - y_km) // self.resolution_km, (x_km - west) // self.resolution_km
            cells = row * ((east - west) // self.resolution_km) + column
        return np.where(inside, cells, OUTSIDE).astype(np.intp)

    def window(self, bbox: Bbox | None, resolution_km: float | None) -> Grid:
        """Return the grid that a caller asks for. By default it is the whole map, as stored."""
        step_km = self.resolution_km if resolution_km is None else resolution_km
        asked = asked_grid("nordic" if bbox is None else bbox, step_km)
        if step_km < self.resolution_km:
            message = f"resolution_km must be at least the stored map's {self.resolution_km}."
            raise InvalidInput(message, [Fault(message, "resolution_km")])
        extent_km = self.extent_km if bbox is None else asked.extent_km
        west, south = np.maximum(extent_km[:2], self.extent_km[:2]).tolist()
        east, north = np.minimum(extent_km[2:], self.extent_km[2:]).tolist()
        if west >= east or south >= north:
            raise self.outside("The bbox", "bbox")
        return Grid((west, south, east, north), asked.resolution_km)

    def refusal(self, lat: float, lon: float) -> NotCovered:
        """Say why a place has no value."""
        place = f"The place at lat {lat:g}, lon {lon:g}"
        as_given, swapped = self.locate(*projection.project_km([lat, lon], [lon, lat]).T)
        if as_given != OUTSIDE:
            return at_sea(place, "lat")
        return self.outside(place if swapped == OUTSIDE else f"{place} (are they swapped?)", "lat")

    def outside(self, what: str, field: str) -> NotCovered:
        west, south, east, north = self.bbox
        message = (
            f"{what} is outside the stored map's coverage: a rectangle in {projection.CRS}, "
            f"within lat {south:.1f} to {north:.1f} and lon {west:.1f} to {east:.1f}. {_CURE}"
        )
        return NotCovered(message, [Fault(message, field)])


def asked_grid(bbox: Bbox, resolution_km: float) -> Grid:
    """Cover the part of a box that is in Europe: a web map's view often reaches further."""
    with suppress(TypeError, ValueError):  # Grid says what is wrong with such a box
        west, south, east, north = map(float, bbox)
        west, east = max(west, projection.WEST), min(east, projection.EAST)
        south, north = max(south, projection.SOUTH), min(north, projection.NORTH)
        if west < east and south < north:
            bbox = west, south, east, north
    return Grid.covering(bbox, np.empty((0, 2)), resolution_km)


def at_sea(what: str, field: str) -> NotCovered:
    message = (
        f"{what} is at sea, and the stored map ends {land.COAST_MARGIN_KM} km from land. {_CURE}"
    )
    return NotCovered(message, [Fault(message, field)])
