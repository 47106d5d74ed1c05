"""A dataset as one file: a Zarr 3 group inside a zip.

One file can be replaced by a rename, which a folder of chunks cannot. A reader that has opened
it keeps that version for as long as it likes, and the zip's checksums expose any damage.
"""

import io
import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self, cast
from zipfile import BadZipFile, ZipFile

import xarray as xr
import zarr
from zarr.abc.codec import BytesBytesCodec
from zarr.buffer.cpu import Buffer
from zarr.storage import MemoryStore

from ingest.archive.errors import DamagedDay

MAX_TILE_CELLS = 512


def pack(dataset: xr.Dataset, codec: BytesBytesCodec) -> bytes:
    """Return the file's content."""
    encoding = {
        name: {
            "chunks": [_tile_side(size) for size in variable.shape],
            "compressors": codec,
        }
        for name, variable in dataset.data_vars.items()
    }
    members: dict[str, Any] = {}
    dataset.drop_encoding().to_zarr(
        MemoryStore(members),
        zarr_format=3,
        consolidated=False,
        encoding=encoding,
        write_empty_chunks=True,
    )
    content = io.BytesIO()
    with ZipFile(content, "w") as file:
        for name, member in members.items():
            file.writestr(name, member.to_bytes())
    return content.getvalue()


def _tile_side(size: int) -> int:
    """Tiles of even size, since Zarr pads the last one."""
    return math.ceil(size / math.ceil(size / MAX_TILE_CELLS)) if size else 1


class Snapshot(Mapping[str, Buffer]):
    """The members of the file as it was when opened, whatever becomes of its path.

    Zarr's own ZipStore reopens the path when it is copied, and could then mix two versions.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._file = ZipFile(path)
        except BadZipFile as error:
            raise self._damaged(error) from error

    def attributes(self) -> dict[str, Any]:
        try:
            return json.loads(self["zarr.json"].to_bytes())["attributes"]
        except KeyError as error:
            raise self._damaged("it holds no Zarr group") from error

    def dataset(self) -> xr.Dataset:
        """Open lazily. Closing the dataset closes the file."""
        dataset = xr.open_dataset(self._store(), engine="zarr", zarr_format=3, consolidated=False)  # type: ignore[arg-type]
        dataset.set_close(self.close)
        return dataset

    def array(self, name: str) -> zarr.Array:
        """Open one variable lazily."""
        return zarr.open_array(self._store(), path=name, mode="r", zarr_format=3)

    def close(self) -> None:
        self._file.close()

    def __getitem__(self, name: str) -> Buffer:
        try:
            return Buffer.from_bytes(self._file.read(name))
        except KeyError:
            # Every chunk is written, and Zarr would read a lost one as missing values.
            if "c" in name.split("/")[1:]:
                raise self._damaged(f"{name} is gone") from None
            raise
        except (BadZipFile, EOFError) as error:
            raise self._damaged(error) from error

    def __contains__(self, name: object) -> bool:
        return name in self._file.namelist()

    def __iter__(self) -> Iterator[str]:
        return iter(self._file.namelist())

    def __len__(self) -> int:
        return len(self._file.namelist())

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _store(self) -> MemoryStore:
        return MemoryStore(cast(dict[str, Any], self), read_only=True)

    def _damaged(self, cause: object) -> DamagedDay:
        return DamagedDay(f"{self._path} is damaged ({cause}). Delete it and store the day again.")
