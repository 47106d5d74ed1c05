"""A folder of gridded days, each there whole or not at all."""

import datetime as dt
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import xarray as xr
from filelock import FileLock
from zarr.abc.codec import BytesBytesCodec
from zarr.codecs import ZstdCodec

from ingest.archive.errors import ArchiveError, NoSuchDay, writing_to
from ingest.archive.zipped import Snapshot, pack
from ingest.day_files import day_path, stored_dates
from ingest.wording import other_format
from nordrain.files import remove_leftovers, write_atomically

FORMAT_VERSION = 1

Info = dict[str, Any]
"""What the writer of a day says about it. Anything that JSON can hold."""

_SUFFIX = ".zarr.zip"
_VERSION_KEY = "nordrain_format_version"


class DayStore:
    """One file a day. Any number of threads and processes may use it; readers never wait."""

    _codec: BytesBytesCodec = ZstdCodec(level=1)

    def __init__(self, root: Path) -> None:
        self.root = root
        self._lock = FileLock(root / "write.lock")

    def dates(self) -> list[dt.date]:
        """The stored days, oldest first."""
        return sorted(self._unordered_dates())

    def __contains__(self, date: dt.date) -> bool:
        return self.path(date).exists()

    def path(self, date: dt.date) -> Path:
        return day_path(self.root, date, _SUFFIX)

    def info(self, date: dt.date) -> Info:
        """The record that was published with the day. Raises NoSuchDay."""
        with closing(self.open(date)) as snapshot:
            return snapshot.attributes()["info"]

    def read(self, date: dt.date) -> xr.Dataset:
        """Open the day lazily: a window reads only its own tiles. Raises NoSuchDay.

        Until it is closed, the dataset stays the revision that was opened, even if the day is
        replaced or removed. `attrs["info"]` is that revision's record.
        """
        return self.open(date).dataset()

    def open(self, date: dt.date) -> Snapshot:
        """Open the day's file, for the caller to close. Raises NoSuchDay."""
        path = self.path(date)
        try:
            snapshot = Snapshot(path)
        except FileNotFoundError:
            raise NoSuchDay(f"{date} is not among the stored days ({self.root.name}).") from None
        except OSError as error:
            raise ArchiveError(f"Cannot read {path}: {error.strerror}.") from error
        version = snapshot.attributes().get(_VERSION_KEY)
        if version != FORMAT_VERSION:
            snapshot.close()
            raise ArchiveError(f"{other_format(path, version, FORMAT_VERSION)} Upgrade nordrain.")
        return snapshot

    def publish(self, date: dt.date, dataset: xr.Dataset, info: Mapping[str, Any]) -> None:
        """Store the day, or replace it, in one step."""
        dataset = dataset.assign_attrs({_VERSION_KEY: FORMAT_VERSION, "info": dict(info)})
        content = pack(dataset, self._codec)
        path = self.path(date)
        with self.locked(), writing_to(path):
            self._admit(date, info)
            path.parent.mkdir(exist_ok=True)
            remove_leftovers(path.parent)
            write_atomically(path, content)

    def remove(self, date: dt.date) -> None:
        """Delete the day, if it is stored."""
        with self.locked(), writing_to(self.root):
            self.path(date).unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out, as between reading a day's revision and publishing the next."""
        with ExitStack() as stack:
            with writing_to(self.root):
                self.root.mkdir(parents=True, exist_ok=True)
                stack.enter_context(self._lock)
            yield

    def _admit(self, date: dt.date, info: Mapping[str, Any]) -> None:
        """Raise RefusedDay if the day must not be stored. Called with the lock held."""

    def _unordered_dates(self) -> Iterator[dt.date]:
        return stored_dates(self.root, _SUFFIX)
