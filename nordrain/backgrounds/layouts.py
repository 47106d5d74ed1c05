"""Where a grid's cells lie, and which of them are worth reading."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from nordrain.backgrounds.projections import find_projection
from nordrain.backgrounds.refusals import admit_chunks, admit_setting, invalid, quoted
from nordrain.backgrounds.variables import attribute
from nordrain.geography.projection import EAST, NORTH, SOUTH, WEST, Floats, in_europe
from nordrain.limits import Limits

Indices = NDArray[np.intp]
Locate = Callable[[Indices, Indices], tuple[Floats, Floats]]
"""From the file's rows and columns to the latitudes and longitudes where they cross."""

SAMPLES = 200
"""How many rows and columns are located to find Europe in a grid that is not along parallels."""

# Matched against a variable's name, standard name and units.
_LAT = {"lat", "latitude", "nav_lat", "xlat", "degrees_north", "degree_north"}
_LON = {"lon", "longitude", "nav_lon", "xlong", "degrees_east", "degree_east"}
_Y = {"y", "yc", "rlat", "northing", "projection_y_coordinate", "grid_latitude"}
_X = {"x", "xc", "rlon", "easting", "projection_x_coordinate", "grid_longitude"}
_METRES = {"m": 1, "meter": 1, "metre": 1, "km": 1000, "kilometer": 1000, "kilometre": 1000}


@dataclass(frozen=True)
class Layout:
    """The rows and columns that reach Europe, with neighbours next to each other."""

    dims: tuple[Hashable, Hashable]
    rows: Indices
    columns: Indices
    locate: Locate
    """Needs no open file."""

    @property
    def size(self) -> int:
        return len(self.rows) * len(self.columns)


def find_layout(dataset: xr.Dataset, variable: xr.DataArray, limits: Limits) -> Layout:
    lat, lon = _coordinate(dataset, variable, _LAT), _coordinate(dataset, variable, _LON)
    y, x = _coordinate(dataset, variable, _Y), _coordinate(dataset, variable, _X)
    if lat is not None and lon is not None and lat.ndim == 2 and set(lat.dims) == set(lon.dims):
        admit_setting(lat.size, limits, "max_background_cells", f"values in {quoted(lat.name)}")
        layout = _curvilinear(lat, lon)
    elif lat is not None and lon is not None and _are_axes(lat, lon) and not _is_rotated(lat):
        layout = _regular(lat, lon)
    elif y is not None and x is not None and _are_axes(y, x):
        layout = _projected(y, x, find_projection(dataset, variable))
    else:
        raise invalid(
            f"{quoted(variable.name)} is not on a grid with known coordinates. Give it lat and "
            "lon, or x and y with a grid_mapping. Give scattered points as a table."
        )
    if not layout.size:
        raise invalid(
            f"No cell of the grid is in Europe (lat {SOUTH} to {NORTH}, lon {WEST} to {EAST}). "
            "Check its coordinates and its projection."
        )
    admit_setting(layout.size, limits, "max_background_cells", "cells around Europe")
    return layout


def _coordinate(
    dataset: xr.Dataset, variable: xr.DataArray, labels: set[str]
) -> xr.DataArray | None:
    """Of several that fit, take the one with most dimensions: `rlat` may be in degrees north."""
    found = [
        candidate
        for candidate in map(dataset.__getitem__, dataset.variables)
        if candidate.ndim in (1, 2)
        and candidate.dtype.kind in "iuf"
        and set(candidate.dims) <= set(variable.dims)
        and labels & _labels(candidate)
    ]
    return max(found, key=lambda candidate: candidate.ndim, default=None)


def _labels(variable: xr.DataArray) -> set[str]:
    labels = (variable.name, attribute(variable, "standard_name"), attribute(variable, "units"))
    return {str(label).lower() for label in labels}


def _are_axes(first: xr.DataArray, second: xr.DataArray) -> bool:
    return first.ndim == second.ndim == 1 and first.dims != second.dims


def _is_rotated(lat: xr.DataArray) -> bool:
    return bool(_labels(lat) & {"rlat", "grid_latitude"})


def _read(coordinate: xr.DataArray) -> Floats:
    admit_chunks(coordinate)
    return coordinate.values


def _wrapped(lon: Floats) -> Floats:
    return (lon.astype(float) + 180) % 360 - 180


def _regular(lat: xr.DataArray, lon: xr.DataArray) -> Layout:
    lats, lons = _read(lat).astype(float), _wrapped(_read(lon))

    def locate(rows: Indices, columns: Indices) -> tuple[Floats, Floats]:
        at_lon, at_lat = np.meshgrid(lons[columns], lats[rows])
        return at_lat, at_lon

    rows, columns = _between(lats, SOUTH, NORTH), _between(lons, WEST, EAST)
    return Layout((lat.dims[0], lon.dims[0]), rows, columns, locate)


def _between(degrees: Floats, low: float, high: float) -> Indices:
    """In ascending order, which joins a 0-360 grid at Greenwich; with a small margin."""
    ascending, indices = np.unique(degrees, return_index=True)
    inside = ascending[(ascending >= low) & (ascending <= high)]
    margin = 1.5 * np.median(np.diff(inside)) if len(inside) > 1 else 0
    return indices[(ascending >= low - margin) & (ascending <= high + margin)]


def _curvilinear(lat: xr.DataArray, lon: xr.DataArray) -> Layout:
    lats, lons = _read(lat), _read(lon.transpose(*lat.dims))

    def locate(rows: Indices, columns: Indices) -> tuple[Floats, Floats]:
        cells = np.ix_(rows, columns)
        return lats[cells].astype(float), _wrapped(lons[cells])

    return _cropped((lat.dims[0], lat.dims[1]), lat.shape, locate)


def _projected(y: xr.DataArray, x: xr.DataArray, crs: CRS) -> Layout:
    ys, xs = (_read(axis).astype(float) * _scale(axis, crs) for axis in (y, x))
    try:
        to_degrees = Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    except ProjError as error:
        raise invalid("The grid's projection is not of the Earth. Give 2-D lat and lon.") from error

    def locate(rows: Indices, columns: Indices) -> tuple[Floats, Floats]:
        lon, lat = to_degrees.transform(*np.meshgrid(xs[columns], ys[rows]))
        return lat, _wrapped(np.where(np.isfinite(lon), lon, np.nan))

    return _cropped((y.dims[0], x.dims[0]), (y.size, x.size), locate)


def _scale(axis: xr.DataArray, crs: CRS) -> float:
    """An axis without units is in those of the projection."""
    units = attribute(axis, "units").lower().removesuffix("s")
    if not units or (crs.is_geographic and units.startswith("degree")):
        return 1
    if crs.is_geographic or units not in _METRES:
        raise invalid(
            f"{quoted(axis.name)} is in {quoted(attribute(axis, 'units'))}, which does not fit "
            f"the projection. Give it in {'degrees' if crs.is_geographic else 'm or km'}."
        )
    return _METRES[units] / crs.axis_info[0].unit_conversion_factor


def _cropped(dims: tuple[Hashable, Hashable], shape: tuple[int, ...], locate: Locate) -> Layout:
    rows, columns = (np.linspace(0, n - 1, min(n, SAMPLES)).astype(np.intp) for n in shape)
    inside = in_europe(*locate(rows, columns))
    hit_rows, hit_columns = inside.nonzero()
    return Layout(dims, _around(rows, hit_rows), _around(columns, hit_columns), locate)


def _around(samples: Indices, hits: Indices) -> Indices:
    """Every index from the sample before the first hit to the sample after the last."""
    if not len(hits):
        return hits
    first, last = max(hits.min() - 1, 0), min(hits.max() + 1, len(samples) - 1)
    return np.arange(samples[first], samples[last] + 1)
