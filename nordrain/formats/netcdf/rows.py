"""Points, areas, gauge checks and series in NetCDF."""

import netCDF4
import numpy as np
import shapely
import xarray as xr

from nordrain.formats import ROW_DIMS, kind_of
from nordrain.formats.contents import fields
from nordrain.formats.netcdf.variables import AMOUNT, Dims, add_field

_COORDINATES = {
    "lat": {"standard_name": "latitude", "units": "degrees_north"},
    "lon": {"standard_name": "longitude", "units": "degrees_east"},
    "elevation_m": {"standard_name": "surface_altitude", "units": "m"},
    "area_km2": {"long_name": "Size of the area", "units": "km2"},
    "id": {"long_name": "Id, empty if there is none"},
    "model": {"long_name": "Version of the model"},
}
_OF_CHECKS = {
    "precipitation_mm": {"standard_name": AMOUNT, "long_name": "The reading", "units": "mm"},
    "verdict": {"long_name": "Verdict on the reading: ok, suspect or untestable"},
    "reason": {"long_name": "Reason for the verdict"},
}


def add_rows(file: netCDF4.Dataset, dataset: xr.Dataset, time_dims: Dims) -> None:
    dim = ROW_DIMS[kind_of(dataset)]
    if dim not in file.dimensions:
        file.createDimension(dim, dataset.sizes[dim])
    if "geometry" in dataset:
        dataset = _with_point_inside(dataset)
    coordinates = [name for name in _COORDINATES if name in dataset]
    for name in coordinates:
        _add_label(file, dataset[name], _COORDINATES[name])
    for name, attributes in _OF_CHECKS.items():
        if name in dataset:
            _add_label(file, dataset[name], attributes | {"coordinates": " ".join(coordinates)})

    dims = (dim,) if dim in time_dims else (dim, *time_dims)
    for name, field in fields(dataset).items():
        variable = add_field(file, dataset[name], field, dims, {dim: dataset.sizes[dim]})
        variable.coordinates = " ".join(getattr(variable, "coordinates", "").split() + coordinates)
        variable[:] = dataset[name].transpose(..., dim).values.reshape(variable.shape)


def _with_point_inside(areas: xr.Dataset) -> xr.Dataset:
    lon, lat = shapely.get_coordinates(shapely.point_on_surface(areas["geometry"].values)).T
    return areas.assign_coords(lat=("area", lat), lon=("area", lon))


def _add_label(file: netCDF4.Dataset, label: xr.DataArray, attributes: dict[str, str]) -> None:
    name, dims = str(label.name), tuple(map(str, label.dims))
    if "units" in attributes:
        variable = file.createVariable(name, "f8", dims)
        variable[...] = label.values
    else:
        variable = file.createVariable(name, str, dims)
        variable[:] = np.array([str(text) for text in label.fillna("").values], object)
    variable.setncatts(attributes)
