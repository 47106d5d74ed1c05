"""What can go wrong in the archive."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nordrain.errors import NordrainError


class ArchiveError(NordrainError):
    """The archive cannot be read or written."""


class NoSuchDay(ArchiveError, LookupError):
    """The day is not stored."""


class DamagedDay(ArchiveError):
    """Something other than nordrain has changed the day's file."""


class RefusedDay(ArchiveError):
    """Storing the day would make the archive worse."""


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn a full disk, or a folder that cannot be written, into an ArchiveError."""
    try:
        yield
    except OSError as error:
        raise ArchiveError(
            f"Cannot write to {path}: {error.strerror or error}. Check the folder, its free "
            "space and its permissions, and try again. What was stored before is intact."
        ) from error
