"""CF-NetCDF, for grids and points, built in memory.

The file is made to be quick to write. Deflating the Nordic grid takes about as long as predicting
it, so nothing is compressed; tiles that are wholly masked are left out instead. The grid mapping
places the cells, so 2-D latitudes and longitudes are left out too.
"""

import itertools
import math
from datetime import datetime
from functools import cache

import netCDF4
import numpy as np
import pyproj
import xarray as xr
from numpy.typing import ArrayLike, NDArray
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from nordrain.fields import FIELDS

FORMAT_VERSION = 1

Dims = tuple[str, ...]

_TILE_CELLS = 128
# CF has no standard name for the other fields.
_AMOUNTS = ("mean_mm", "quantiles_mm", "members_mm")
# For each leading dimension of the list fields: its name in the file, its type and its attributes.
_LAYERS = {
    "quantile": ("quantile", "f8", {"long_name": "Quantile level", "units": "1"}),
    "threshold_mm": ("threshold", "f8", {"long_name": "Threshold of the amount", "units": "mm"}),
    "member": (
        "realization",
        "i4",
        {"long_name": "Member", "standard_name": "realization", "units": "1"},
    ),
}


def write(dataset: xr.Dataset) -> bytes:
    # HDF5 is not thread-safe. This is the lock that xarray takes for its own reads and writes,
    # so values that are still on disk must be read before it is held.
    dataset = dataset.compute()
    with NETCDF4_PYTHON_LOCK:
        file = netCDF4.Dataset("nordrain.nc", "w", memory=0)
        try:
            _fill(file, dataset)
        finally:
            image = file.close()
    return bytes(image)


def _fill(file: netCDF4.Dataset, dataset: xr.Dataset) -> None:
    file.setncatts(_global_attributes(dataset))
    time_dims = _add_time(file, dataset) if "period_end" in dataset.attrs else ()
    if "point" in dataset.dims:
        _add_points(file, dataset, time_dims)
    else:
        _add_grid(file, dataset, time_dims)


def _global_attributes(dataset: xr.Dataset) -> dict[str, object]:
    about = dataset.attrs
    kept = ("model", "quantity", "period_start", "period_end", "resolution_km")
    return {
        "Conventions": "CF-1.11",
        "title": "Daily precipitation: probability and amount",
        "source": f"nordrain, model {about['model']}",
        "history": "Written by nordrain",
        "nordrain_format_version": np.int32(FORMAT_VERSION),
        "seed": about["seed"],
        "credits": "\n".join(about["credits"]),
        "warnings": "\n".join(about["warnings"]),
    } | {name: about[name] for name in kept if name in about}


def _add_time(file: netCDF4.Dataset, dataset: xr.Dataset) -> Dims:
    start_h, end_h = (
        datetime.fromisoformat(dataset.attrs[name]).timestamp() / 3600
        for name in ("period_start", "period_end")
    )
    attributes = {
        "standard_name": "time",
        "long_name": "End of the period",
        "axis": "T",
        "units": "hours since 1970-01-01 00:00:00",
        "units_metadata": "leap_seconds: none",
        "calendar": "standard",
        "bounds": "time_bounds",
    }
    _add_coordinate(file, "time", "time", [end_h], attributes)
    file.createDimension("bounds", 2)
    file.createVariable("time_bounds", "f8", ("time", "bounds"))[:] = [[start_h, end_h]]
    return ("time",)


def _add_grid(file: netCDF4.Dataset, grid: xr.Dataset, time_dims: Dims) -> None:
    for axis, long_name in (("y", "Northing"), ("x", "Easting")):
        attributes = {
            "standard_name": f"projection_{axis}_coordinate",
            "long_name": f"{long_name} of the cell centre",
            "units": "m",
            "axis": axis.upper(),
        }
        _add_coordinate(file, axis, axis, grid[axis].values, attributes)
    step_m = grid.attrs["resolution_km"] * 1000
    west_m, north_m = grid.x.values[0] - step_m / 2, grid.y.values[0] + step_m / 2
    # GDAL cannot work the cell size out from a single row or column.
    transform = {"GeoTransform": f"{west_m} {step_m} 0 {north_m} 0 {-step_m}"}
    file.createVariable("crs", "i4").setncatts(_grid_mapping(grid.attrs["crs"]) | transform)

    # Tiles of even size, since HDF5 stores the overhang of the last one in full.
    tile = {
        dim: math.ceil(grid[dim].size / math.ceil(grid[dim].size / _TILE_CELLS)) for dim in "yx"
    }
    for name in _field_names(grid):
        variable = _add_field(file, grid[name], (*time_dims, "y", "x"), tile)
        variable.grid_mapping = "crs"
        _write_tiles(variable, grid[name].transpose(..., "y", "x").values.reshape(variable.shape))


def _write_tiles(variable: netCDF4.Variable, values: NDArray[np.float32]) -> None:
    """Skip the masked tiles: HDF5 gives them no room, and reads them as the fill value."""
    *_, height, width = map(int, variable.chunking())
    *_, ny, nx = values.shape
    for row, column in itertools.product(range(0, ny, height), range(0, nx, width)):
        window = np.s_[..., row : row + height, column : column + width]
        if not np.isnan(values[window]).all():
            variable[window] = values[window]


@cache
def _grid_mapping(crs: str) -> dict[str, object]:
    return pyproj.CRS(crs).to_cf()


def _add_points(file: netCDF4.Dataset, points: xr.Dataset, time_dims: Dims) -> None:
    for name, standard_name, units in (
        ("lat", "latitude", "degrees_north"),
        ("lon", "longitude", "degrees_east"),
        ("elevation_m", "surface_altitude", "m"),
    ):
        attributes = {"standard_name": standard_name, "units": units}
        _add_coordinate(file, name, "point", points[name].values, attributes)
    ids = file.createVariable("id", str, ("point",))
    ids.long_name = "Id of the point, empty if it has none"
    ids[:] = np.array([str(label) for label in points["id"].fillna("").values], object)

    for name in _field_names(points):
        variable = _add_field(file, points[name], ("point", *time_dims), {"point": len(ids)})
        variable.coordinates = (
            f"{getattr(variable, 'coordinates', '')} lat lon elevation_m id".strip()
        )
        variable[:] = points[name].transpose(..., "point").values.reshape(variable.shape)


def _field_names(dataset: xr.Dataset) -> list[str]:
    return [name for name in FIELDS if name in dataset]


def _add_field(
    file: netCDF4.Dataset, values: xr.DataArray, dims: Dims, tile: dict[str, int]
) -> netCDF4.Variable:
    """Define a field, and its levels if it is a list. The caller writes the values."""
    name = str(values.name)
    field = FIELDS[name]
    attributes = {"long_name": field.long_name, "units": field.units}
    if name in _AMOUNTS:
        attributes["standard_name"] = "lwe_thickness_of_precipitation_amount"
        if "time" in dims:
            attributes["cell_methods"] = "time: sum"
    if field.layer:
        layer_dim, levels_name = _add_layer(file, values[field.layer])
        dims = (layer_dim, *dims)
        if levels_name != layer_dim:
            attributes["coordinates"] = levels_name
    chunks = [tile.get(dim, 1) for dim in dims]
    variable = file.createVariable(name, "f4", dims, fill_value=np.nan, chunksizes=chunks)
    variable.set_auto_maskandscale(False)
    variable.setncatts(attributes)
    return variable


def _add_layer(file: netCDF4.Dataset, levels: xr.DataArray) -> tuple[str, str]:
    """Add the levels of a list field. Return their dimension and the variable that holds them."""
    name, dtype, attributes = _LAYERS[str(levels.name)]
    # Levels stay in the order asked, but CF lets only monotonic ones name their dimension.
    steps = np.diff(levels.values)
    dim = name if (steps > 0).all() or (steps < 0).all() else f"{name}_index"
    _add_coordinate(file, name, dim, levels.values.astype(dtype), attributes)
    return dim, name


def _add_coordinate(
    file: netCDF4.Dataset, name: str, dim: str, values: ArrayLike, attributes: dict[str, str]
) -> None:
    values = np.asarray(values)
    if dim not in file.dimensions:
        file.createDimension(dim, len(values))
    variable = file.createVariable(name, values.dtype, (dim,))
    variable.setncatts(attributes)
    variable[:] = values
