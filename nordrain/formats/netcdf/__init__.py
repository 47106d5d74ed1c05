"""CF-NetCDF, built in memory."""

import netCDF4
import numpy as np
import xarray as xr
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from nordrain.formats import kind_of
from nordrain.formats.contents import PERIOD, tags
from nordrain.formats.netcdf.grid import add_grid
from nordrain.formats.netcdf.rows import add_rows
from nordrain.formats.netcdf.variables import Dims, add_coordinate

_GLOBAL_ATTRIBUTES = {
    "Conventions": "CF-1.11",
    "title": "Daily precipitation: probability and amount",
    "source": "nordrain",
    "history": "Written by nordrain",
}
_TIME_ATTRIBUTES = {
    "standard_name": "time",
    "long_name": "End of the period",
    "axis": "T",
    "units": "hours since 1970-01-01 00:00:00",
    "units_metadata": "leap_seconds: none",
    "calendar": "standard",
    "bounds": "time_bounds",
}


def write(dataset: xr.Dataset) -> memoryview:
    # HDF5 is not thread-safe. This is the lock that xarray takes for its own reads and writes,
    # so values that are still on disk must be read before it is held.
    dataset = dataset.compute()
    add_places = add_grid if kind_of(dataset) == "grid" else add_rows
    with NETCDF4_PYTHON_LOCK:
        file = netCDF4.Dataset("nordrain.nc", "w", memory=0)
        try:
            file.setncatts(_GLOBAL_ATTRIBUTES | tags(dataset))
            add_places(file, dataset, _add_time(file, dataset))
        finally:
            image = file.close()
    return image


def _add_time(file: netCDF4.Dataset, dataset: xr.Dataset) -> Dims:
    """Add the periods, and return their dimension. An undated answer has none."""
    if "time" in dataset.dims:
        ends = dataset["time"].values
    elif "period_end" in dataset.attrs:
        ends = np.array([dataset.attrs["period_end"].removesuffix("Z")], "datetime64[s]")
    else:
        return ()
    bounds = np.stack([ends - PERIOD, ends], axis=-1)
    bounds_h = (bounds - np.datetime64("1970-01-01")) / np.timedelta64(1, "h")
    add_coordinate(file, "time", "time", bounds_h[:, 1], _TIME_ATTRIBUTES)
    file.createDimension("bounds", 2)
    file.createVariable("time_bounds", "f8", ("time", "bounds"))[:] = bounds_h
    return ("time",)
