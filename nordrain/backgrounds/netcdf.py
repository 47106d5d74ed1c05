"""Opens a NetCDF file that may come from anyone."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import xarray as xr
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from nordrain.backgrounds.refusals import (
    MAX_CHUNK_BYTES,
    RECHUNK_IT,
    admit,
    admit_axes,
    invalid,
    quoted,
)


@contextmanager
def open_netcdf(source: bytes | Path) -> Iterator[xr.Dataset]:
    """Yield the file's numeric variables, neither read nor decoded.

    HDF5 is not thread-safe, so the block holds the lock that the rest of the program takes.
    """
    try:
        # From memory, a name is never taken for a URL, and a classic file that is cut short is
        # an error. From disk, its lost values would be read as zeros.
        image = (
            memoryview(source) if isinstance(source, bytes) else np.memmap(source, mode="r").data
        )
        with NETCDF4_PYTHON_LOCK:
            if image[:3] != b"CDF":
                _check_hdf5(source)
            with _opened(image) as file:
                yield _as_dataset(file)
    except (KeyError, OSError, RuntimeError, UnicodeError) as error:  # KeyError is h5py's
        raise invalid(
            "The file starts as NetCDF, but is damaged or cut short. Save or download it again."
        ) from error


@contextmanager
def _opened(image: memoryview) -> Iterator[netCDF4.Dataset]:
    # If opening fails, netCDF4 keeps the bytes for good. Only an unchecked close lets them go.
    file: Any = netCDF4.Dataset.__new__(netCDF4.Dataset)
    try:
        file.__init__("background.nc", memory=image)
        yield file
    finally:
        file._close(False)


def _check_hdf5(source: bytes | Path) -> None:
    """HDF5 can point into other files, and the NetCDF library follows without telling."""
    import h5py  # a second copy of HDF5, so it is loaded only where it is needed

    with h5py.File(io.BytesIO(source) if isinstance(source, bytes) else source) as file:
        for name in file:
            is_link = not isinstance(file.get(name, getlink=True), h5py.HardLink)
            item = None if is_link else file[name]
            is_array = isinstance(item, h5py.Dataset)
            if item is None or (is_array and (item.is_virtual or item.external)):
                raise invalid(
                    f"{quoted(name)} points to data elsewhere, which is never followed. "
                    "Save a file that holds its own values."
                )
            if isinstance(item, h5py.Group):
                raise invalid(
                    f"The file has a group, {quoted(name)}. Save the precipitation and its "
                    "coordinates in a file without groups."
                )
            if is_array and item.chunks:
                size_bytes = int(np.prod(item.chunks, dtype=float)) * item.id.get_type().get_size()
                admit(size_bytes, MAX_CHUNK_BYTES, "bytes in one chunk", RECHUNK_IT)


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
