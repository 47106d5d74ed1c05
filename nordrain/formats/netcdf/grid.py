"""A grid in NetCDF, made to be quick to write.

Deflating the Nordic grid takes about as long as predicting it, so nothing is compressed; tiles
that are wholly masked are left out instead. The grid mapping places the cells, so 2-D latitudes
and longitudes are left out too.
"""

import math
from functools import cache

import netCDF4
import numpy as np
import pyproj
import xarray as xr
from numpy.typing import NDArray

from nordrain.formats.contents import corner_and_step_m, fields
from nordrain.formats.netcdf.variables import Dims, add_coordinate, add_field

_TILE_CELLS = 128


def add_grid(file: netCDF4.Dataset, grid: xr.Dataset, time_dims: Dims) -> None:
    for axis, long_name in (("y", "Northing"), ("x", "Easting")):
        attributes = {
            "standard_name": f"projection_{axis}_coordinate",
            "long_name": f"{long_name} of the cell centre",
            "units": "m",
            "axis": axis.upper(),
        }
        add_coordinate(file, axis, axis, grid[axis].values, attributes)
    west_m, north_m, step_m = corner_and_step_m(grid)
    # GDAL cannot work the cell size out from a single row or column.
    transform = {"GeoTransform": f"{west_m} {step_m} 0 {north_m} 0 {-step_m}"}
    file.createVariable("crs", "i4").setncatts(_grid_mapping(grid.attrs["crs"]) | transform)

    # Tiles of even size, since HDF5 stores the overhang of the last one in full.
    tile = {
        dim: math.ceil(grid[dim].size / math.ceil(grid[dim].size / _TILE_CELLS)) for dim in "yx"
    }
    for name, field in fields(grid).items():
        variable = add_field(file, grid[name], field, (*time_dims, "y", "x"), tile)
        variable.grid_mapping = "crs"
        _write_tiles(variable, grid[name].transpose(..., "y", "x").values.reshape(variable.shape))


def _write_tiles(variable: netCDF4.Variable, values: NDArray[np.float32]) -> None:
    """Skip the masked tiles: HDF5 gives them no room, and reads them as the fill value."""
    # Each tile is written once and whole, so HDF5's cache would only add a copy of it.
    variable.set_var_chunk_cache(size=1)
    *_, height, width = map(int, variable.chunking())
    *_, ny, nx = values.shape
    edges = np.append(np.arange(0, nx, width), nx)
    for row in range(0, ny, height):
        strip = values[..., row : row + height, :]
        column_is_masked = np.isnan(np.fmax.reduce(strip, axis=tuple(range(strip.ndim - 1))))
        tile_is_masked = np.logical_and.reduceat(column_is_masked, edges[:-1])
        # Neighbours go in one call, since a call takes longer than a tile's bytes do.
        runs = edges[np.diff(tile_is_masked, prepend=True, append=True)].reshape(-1, 2)
        for west, east in runs.tolist():
            variable[..., row : row + height, west:east] = strip[..., west:east]


@cache
def _grid_mapping(crs: str) -> dict[str, object]:
    return pyproj.CRS(crs).to_cf()
