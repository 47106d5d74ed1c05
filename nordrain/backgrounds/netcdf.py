"""A NetCDF file as a dataset, of which nothing large has been read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from nordrain.backgrounds.refusals import admit_axes, invalid
from nordrain.errors import InvalidInput
from nordrain.netcdf import DAMAGE, opened


@contextmanager
def open_netcdf(source: bytes | Path) -> Iterator[xr.Dataset]:
    """Yield the file's numeric variables, neither read nor decoded."""
    try:
        with opened(source) as file:
            yield _as_dataset(file)
    except InvalidInput as error:
        raise invalid(str(error)) from None
    except DAMAGE as error:
        raise invalid(
            "The file starts as NetCDF, but is damaged or cut short. Save or download it again."
        ) from error


def _as_dataset(file: netCDF4.Dataset) -> xr.Dataset:
    # xarray reads every axis on opening, and all text.
    admit_axes(len(dimension) for dimension in file.dimensions.values())
    unused = [name for name, variable in file.variables.items() if not _is_plain(variable)]
    store = xr.backends.NetCDF4DataStore(file, lock=False)
    try:
        dataset = xr.open_dataset(store, decode_cf=False, drop_variables=unused, cache=False)
    except (AttributeError, TypeError, ValueError) as error:
        raise invalid("The file's variables do not fit together. Save it as CF-NetCDF.") from error
    for variable in dataset.data_vars.values():
        # Cells that were never written hold NetCDF's default, which xarray takes for a value.
        if variable.dtype.itemsize > 1 and variable.ndim > 1:
            default = netCDF4.default_fillvals[variable.dtype.str[1:]]
            variable.attrs.setdefault("_FillValue", variable.attrs.get("missing_value", default))
    return dataset


def _is_plain(variable: netCDF4.Variable) -> bool:
    """Numbers, or the single character in which GDAL keeps a grid mapping."""
    kinds = "iuf" if variable.ndim else "iufS"
    return isinstance(variable.datatype, np.dtype) and variable.datatype.kind in kinds
