"""Files on disk and files in a zip, seen alike. Nothing is ever unpacked to disk."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from zipfile import BadZipFile, ZipFile

from ingest.ngcd_amounts import BadFile
from nordrain.zips import read_member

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
    source: Callable[[], bytes | Path]
    """Raises BadFile."""

    @property
    def could_be_precipitation(self) -> bool:
        # Names with a dot in front are the companions that macOS adds to zips.
        return self.name.lower().endswith(".nc") and not self.name.startswith((".", *_TEMPERATURES))


def file_entry(path: Path) -> Entry:
    return Entry(path.name, str(path), path, path.absolute)


def zip_entries(path: Path, refuse: Callable[[str, BadFile], None]) -> Iterator[Entry]:
    """Each entry can be read until the last has been taken. Raises BadFile if it is no zip."""
    with _reading():
        file = ZipFile(path)
    with file:
        if sum(member.compress_size for member in file.infolist()) > path.stat().st_size:
            raise BadFile("its members overlap, so that it unpacks to far more than it holds")
        for member in file.infolist():
            # Windows paths take both kinds of slash.
            inner, label = PureWindowsPath(member.filename), f"{member.filename!r:.120}"
            if inner.anchor or ".." in inner.parts:
                refuse(label, BadFile("its path leads out of the zip"))
            elif not member.filename.endswith("/"):
                yield Entry(inner.name, label, path, partial(_unpack, file, member.filename))


def _unpack(file: ZipFile, name: str) -> bytes:
    size = file.getinfo(name).file_size
    if size > MAX_MEMBER_BYTES:
        raise BadFile(f"it has {size:,} bytes, and one day has under {MAX_MEMBER_BYTES:,}")
    with _reading():
        return read_member(file, name)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadFile(f"it cannot be read ({error.strerror or error})") from error
    # RuntimeError: a password.
    except (BadZipFile, EOFError, RuntimeError, ValueError, zlib.error) as error:
        raise BadFile(f"it is damaged or incomplete ({error})") from error
