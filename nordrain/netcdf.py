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
_RENAMED = "_nc4_non_coord_"

DAMAGE = (KeyError, OSError, RuntimeError, UnicodeError)
"""What the libraries raise for a damaged file, on opening it or later. KeyError is h5py's."""


@contextmanager
def opened(source: bytes | Path) -> Iterator[tuple[netCDF4.Dataset, set[str]]]:
    """Yield the file, and the names of the variables that must not be read.

    Those have parts that were never written and that nothing fills, so reading them gives
    whatever was in memory. Raises InvalidInput, TooLarge or one of DAMAGE.

    Call it through `isolation`: HDF5 is not thread-safe, and a file can crash it.
    """
    # From memory, a name is never taken for a URL, and a classic file that is cut short is an
    # error. From disk, its lost values would be read as zeros.
    if isinstance(source, Path) and source.stat().st_size:
        image = np.memmap(source, mode="r").data
    else:
        image = memoryview(source if isinstance(source, bytes) else b"")
    shapes = {} if image[:3] == b"CDF" else _check_hdf5(source)
    # If opening fails, netCDF4 keeps the bytes for good. Only an unchecked close lets them go.
    file: Any = netCDF4.Dataset.__new__(netCDF4.Dataset)
    try:
        file.__init__("memory.nc", memory=image)
        # NetCDF fills the steps that a variable lacks, but is not trusted with other dimensions.
        wanted = {name: variable.shape[1:] for name, variable in file.variables.items()}
        yield file, {name for name in wanted if shapes.get(name, wanted[name]) != wanted[name]}
    finally:
        file._close(False)


def _check_hdf5(source: bytes | Path) -> dict[str, tuple[int, ...] | None]:
    """Return the stored shape of a step of each array, or None if it has holes.

    HDF5 can point into other files, and the NetCDF library follows without telling.
    """
    import h5py  # a second copy of HDF5, so it is loaded only where it is needed

    shapes = {}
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
            # NetCDF renames a variable that has the name of a dimension which it does not span.
            if is_array and f"{_RENAMED}{name}" not in file:
                shapes[name.removeprefix(_RENAMED)] = None if _has_holes(item) else item.shape[1:]
    return shapes


def _has_holes(array: Any) -> bool:
    from h5py import h5d

    made = array.id.get_create_plist()
    has_fill_value = made.fill_value_defined() != h5d.FILL_VALUE_UNDEFINED
    if not array.size or (has_fill_value and made.get_fill_time() != h5d.FILL_TIME_NEVER):
        return False
    if not array.chunks:
        return bool(array.id.get_storage_size() < array.nbytes)
    along = (-(-size // chunk) for size, chunk in zip(array.shape, array.chunks, strict=True))
    return bool(array.id.get_num_chunks() < math.prod(along))
