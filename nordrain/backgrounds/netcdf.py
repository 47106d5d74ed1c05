"""A NetCDF file as a dataset, of which nothing large has been read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import netCDF4
import numpy as np
import xarray as xr
from xarray.core.indexing import LazilyIndexedArray

from nordrain.backgrounds.refusals import admit_axes, invalid, quoted
from nordrain.errors import InvalidInput
from nordrain.netcdf import DAMAGE, opened


@contextmanager
def open_netcdf(source: bytes | Path) -> Iterator[xr.Dataset]:
    """Yield the file's numeric variables, neither read nor decoded."""
    try:
        with opened(source) as (file, unwritten):
            yield _as_dataset(file, unwritten)
    except InvalidInput as error:
        raise invalid(str(error)) from None
    except DAMAGE as error:
        raise invalid(
            "The file starts as NetCDF, but is damaged or cut short. Save or download it again."
        ) from error


@dataclass
class _Unwritten(xr.backends.BackendArray):
    """Refused only if it is read: a grid mapping, for one, seldom has a value."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype

    def __getitem__(self, key: object) -> NoReturn:
        raise InvalidInput(
            f"Some or all of {quoted(self.name)} was never written. Save the file again, whole."
        )


class _Store(xr.backends.NetCDF4DataStore):
    def __init__(self, file: netCDF4.Dataset, unwritten: set[str]) -> None:
        super().__init__(file, lock=False)
        self._unwritten = unwritten

    def open_store_variable(self, name: str, var: netCDF4.Variable) -> xr.Variable:
        variable: xr.Variable = super().open_store_variable(name, var)
        if name not in self._unwritten:
            return variable
        values = LazilyIndexedArray(_Unwritten(name, variable.shape, variable.dtype))
        return xr.Variable(variable.dims, values, variable.attrs, variable.encoding)


def _as_dataset(file: netCDF4.Dataset, unwritten: set[str]) -> xr.Dataset:
    # xarray reads every axis on opening, and all text.
    admit_axes(len(dimension) for dimension in file.dimensions.values())
    unused = [name for name, variable in file.variables.items() if not _is_plain(variable)]
    store = _Store(file, unwritten)
    try:
        dataset = xr.open_dataset(store, decode_cf=False, drop_variables=unused, cache=False)
    except InvalidInput:
        raise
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
