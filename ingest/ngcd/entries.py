"""Files on disk and files in a zip, seen alike. Nothing is ever unpacked to disk."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from zipfile import BadZipFile, ZipFile

import netCDF4

from ingest.ngcd.files import BadFile

MAX_MEMBER_BYTES = 100_000_000
"""A day with its latitudes and longitudes is 38 MB before compression."""

_TEMPERATURES = ("NGCD_TG_", "NGCD_TN_", "NGCD_TX_")


@dataclass(frozen=True)
class Entry:
    name: str
    """Without its folders."""
    label: str
    """How messages name it."""
    path: Path
    """The file itself, or the zip that holds it."""
    open: Callable[[], netCDF4.Dataset]

    @property
    def could_be_precipitation(self) -> bool:
        # Names with a dot in front are the companions that macOS adds to zips.
        return self.name.lower().endswith(".nc") and not self.name.startswith((".", *_TEMPERATURES))


def file_entry(path: Path) -> Entry:
    return Entry(path.name, str(path), path, partial(netCDF4.Dataset, path))


def zip_entries(path: Path, refuse: Callable[[str, BadFile], None]) -> Iterator[Entry]:
    """Each entry can be read until the last has been taken. Raises BadFile if it is no zip."""
    with _reading():
        file = ZipFile(path)
    with file:
        for member in file.infolist():
            # Windows paths take both kinds of slash.
            inner, label = PureWindowsPath(member.filename), f"{member.filename!r:.120}"
            if inner.anchor or ".." in inner.parts:
                refuse(label, BadFile("its path leads out of the zip"))
            elif not member.is_dir():
                yield Entry(inner.name, label, path, partial(_open_member, file, member.filename))


def _open_member(file: ZipFile, name: str) -> netCDF4.Dataset:
    size = file.getinfo(name).file_size
    if size > MAX_MEMBER_BYTES:
        raise BadFile(f"it has {size:,} bytes, and one day has under {MAX_MEMBER_BYTES:,}")
    with _reading(), file.open(name) as member:
        content = member.read(size)
    return netCDF4.Dataset("member.nc", memory=content)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadFile(f"it cannot be read ({error.strerror or error})") from error
    # RuntimeError: a password, or an unknown compression.
    except (BadZipFile, EOFError, RuntimeError, zlib.error) as error:
        raise BadFile(f"it is damaged or incomplete ({error})") from error
