"""Opens a NetCDF file that may come from anyone, and lets it name no other file."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from nordrain.errors import InvalidInput, TooLarge

MAX_CHUNK_BYTES = 2**28
RECHUNK_IT = "Save it again with one time step to a chunk."

DAMAGE = (KeyError, OSError, RuntimeError, UnicodeError)
"""What the libraries raise for a damaged file, on opening it or later. KeyError is h5py's."""


@contextmanager
def opened(source: bytes | Path) -> Iterator[netCDF4.Dataset]:
    """Raises InvalidInput, TooLarge or one of DAMAGE.

    Call it through `isolation.run_apart`: HDF5 is not thread-safe, and a file can crash it.
    """
    # From memory, a name is never taken for a URL, and a classic file that is cut short is an
    # error. From disk, its lost values would be read as zeros.
    if isinstance(source, Path) and source.stat().st_size:
        image = np.memmap(source, mode="r").data
    else:
        image = memoryview(source if isinstance(source, bytes) else b"")
    if image[:3] != b"CDF":
        _check_hdf5(source)
    # If opening fails, netCDF4 keeps the bytes for good. Only an unchecked close lets them go.
    file: Any = netCDF4.Dataset.__new__(netCDF4.Dataset)
    try:
        file.__init__("memory.nc", memory=image)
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
                raise InvalidInput(
                    f"{name[:60]!r} points to data elsewhere, which is never followed. "
                    "Save a file that holds its own values."
                )
            if isinstance(item, h5py.Group):
                raise InvalidInput(
                    f"The file has a group, {name[:60]!r}. Save the precipitation and its "
                    "coordinates in a file without groups."
                )
            if is_array and item.chunks:
                size_bytes = math.prod(item.chunks) * item.id.get_type().get_size()
                if size_bytes > MAX_CHUNK_BYTES:
                    raise TooLarge(
                        f"{name[:60]!r} has {size_bytes:,} bytes in one chunk: the limit is "
                        f"{MAX_CHUNK_BYTES:,}. {RECHUNK_IT}"
                    )
