"""From the stored days to the output, a block of days at a time."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from nordrain.hindcast.cube import TILE_CELLS, Cube
from nordrain.hindcast.layout import chunks, window
from nordrain.hindcast.products import Product
from nordrain.hindcast.sums import sums
from nordrain.hindcast.tables import write_csv, write_parquet

BLOCK_VALUES = 4_000_000
MAX_BLOCK_DAYS = 366

Writer = Callable[[Path, Iterable[xr.Dataset], int], None]
"""Takes the path, the blocks in order, and the number of days in all of them."""


def blocks(stored: xr.Dataset, product: Product) -> Iterator[xr.Dataset]:
    options, days = product.options, stored.sizes["time"]
    each = max(product.values_per_day, *(variable.size // days for variable in stored.values()))
    step = 1 if "x" in stored.dims else min(max(BLOCK_VALUES // each, 1), MAX_BLOCK_DAYS)
    unasked = [name for name in options.offered if name in stored and name not in options.fields]
    kept = max(product.sum_days, default=1) - 1
    history = stored.isel(time=slice(0))
    for start in range(0, days, step):
        block = stored.isel(time=slice(start, start + step)).load()
        if kept:
            history = xr.concat([history.tail(time=kept), block], "time", "minimal")
        for length in product.sum_days:
            block = block.assign(sums(history, length, block.sizes["time"], options))
        yield block.drop_vars(unasked)


def _placed(blocks: Iterable[xr.Dataset]) -> Iterator[tuple[slice, xr.Dataset, dict]]:
    """Yield each block's days, the block, and the values that belong to those days."""
    start = 0
    for block in blocks:
        days = slice(start, start := start + block.sizes["time"])
        yield days, block, {n: v.values for n, v in block.variables.items() if "time" in v.dims}


def write_zarr(path: Path, blocks: Iterable[xr.Dataset], count: int) -> None:
    for days, block, values in _placed(blocks):
        cube = Cube(path) if days.start else Cube.create(path, block, count)
        cube.write(days, values)
    cube.seal()


def write_netcdf(path: Path, blocks: Iterable[xr.Dataset], count: int) -> None:
    for days, block, values in _placed(blocks):
        # HDF5 is not thread-safe, and the lock should not be held for the whole run.
        with NETCDF4_PYTHON_LOCK, netCDF4.Dataset(path, "a" if days.start else "w") as file:
            if not days.start:
                _define(file, block, count)
            for name, value in values.items():
                file[name][window(file[name].dimensions, days)] = _storable(value)


def _define(file: netCDF4.Dataset, block: xr.Dataset, count: int) -> None:
    file.setncatts(_narrow(block.attrs))
    for dim, size in block.sizes.items():
        file.createDimension(str(dim), count if dim == "time" else size)
    for name, variable in block.variables.items():
        dtype = variable.dtype.name if variable.dtype.kind in "fi" else str
        storage: dict = {}
        if dtype == "float32":
            tile = chunks(variable, block.sizes["time"], TILE_CELLS)
            storage = {"fill_value": np.nan, "chunksizes": tile, "zlib": True, "complevel": 1}
        stored = file.createVariable(str(name), dtype, tuple(map(str, variable.dims)), **storage)
        stored.setncatts(variable.attrs)
        if "time" not in variable.dims:
            stored[...] = _storable(variable.values)


def _narrow(attrs: dict) -> dict:
    return attrs | {"nordrain_format_version": np.int32(attrs["nordrain_format_version"])}


def _storable(values: np.ndarray) -> np.ndarray:
    return values if values.dtype.kind in "fi" else values.astype(object)


WRITERS: dict[str, Writer] = {
    ".zarr": write_zarr,
    ".nc": write_netcdf,
    ".csv": write_csv,
    ".parquet": write_parquet,
}
