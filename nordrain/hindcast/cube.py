"""A Zarr store whose days are filled in one after another."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
import zarr
from zarr.codecs import BloscCodec
from zarr.errors import ZarrUserWarning

from nordrain.hindcast.layout import chunks, window

TILE_CELLS = 512
NUMBERS_PER_CHUNK = 4096
TEXTS_PER_CHUNK = 32
_COMPRESSOR = BloscCodec(cname="zstd", clevel=1, shuffle="bitshuffle")


class Cube:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._group = zarr.open_group(path, mode="r+", use_consolidated=False)
        self._arrays: dict[str, Any] = dict(self._group.arrays())

    @classmethod
    def create(cls, path: Path, template: xr.Dataset, days: int) -> "Cube":
        """Make room for `days`, all missing, in chunks of as many as the template has."""
        group = zarr.open_group(path, mode="w", attributes=_plain(template.attrs))
        for name, variable in template.variables.items():
            array = group.create_array(
                str(name),
                shape=tuple(days if dim == "time" else n for dim, n in variable.sizes.items()),
                dtype=variable.dtype if variable.dtype.kind in "fi" else str,
                fill_value=np.nan if variable.dtype.kind == "f" else None,
                compressors=_COMPRESSOR,
                dimension_names=tuple(map(str, variable.dims)),
                attributes=_plain(variable.attrs),
                **_chunking(variable),
            )
            if "time" not in variable.dims:
                array[...] = variable.values
        return cls(path)

    @property
    def attrs(self) -> Mapping[str, Any]:
        return self._group.attrs

    def write(self, days: int | slice, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            array = self._arrays[name]
            array[window(array.metadata.dimension_names, days)] = value

    def read(self) -> xr.Dataset:
        """Open it lazily, and undecoded. The store lists its variables in no fixed order."""
        stored = xr.open_zarr(self.path, chunks=None, consolidated=False, decode_cf=False)
        return stored[sorted(stored.variables, key=str)]

    def seal(self) -> None:
        for leftover in self.path.rglob("*.partial"):  # of a chunk that a kill cut short
            leftover.unlink()
        # Zarr warns that this is beyond its specification, and xarray warns if it is not there.
        with warnings.catch_warnings(action="ignore", category=ZarrUserWarning):
            zarr.consolidate_metadata(self.path)


def _chunking(variable: xr.Variable) -> dict[str, Any]:
    if "time" not in variable.dims:
        return {"chunks": variable.shape}
    if variable.dims[0] == "time" and "x" not in variable.dims:  # the same for every place
        days = NUMBERS_PER_CHUNK if variable.dtype.kind in "fi" else TEXTS_PER_CHUNK
        return {"chunks": (days, *variable.shape[1:])}
    tile = chunks(variable, variable.sizes["time"], TILE_CELLS)
    if tile == variable.shape:
        return {"chunks": tile}
    # One file for each field and day: with one for each tile, thirty years would make millions.
    shard = tuple(-(-size // step) * step for size, step in zip(variable.shape, tile, strict=True))
    return {"chunks": tile, "shards": shard}


def _plain(attrs: Mapping[Any, Any]) -> dict[str, Any]:
    """JSON has no NumPy types, and Zarr has a fill value of its own."""
    return {
        name: value.tolist() if isinstance(value, np.generic | np.ndarray) else value
        for name, value in attrs.items()
        if name != "_FillValue"
    }
