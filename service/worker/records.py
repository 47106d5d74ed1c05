"""What the workers remember: a JSON file for each job, and a sign of life."""

import datetime as dt
import logging
from pathlib import Path
from typing import Any, TypeVar

from pydantic import AwareDatetime, BaseModel, ValidationError

from ingest.archive.errors import writing_to
from ingest.wording import other_format
from nordrain.errors import NordrainError
from nordrain.files import write_atomically

FORMAT_VERSION = 1
HEARTBEAT = "heartbeat"
SILENT_AFTER = dt.timedelta(minutes=2)

log = logging.getLogger(__name__)


class _Stored(BaseModel):
    format_version: int = FORMAT_VERSION


class Record(_Stored):
    """A job's latest run. Only the holder of the job's lock writes it."""

    occasion: str | None = None
    started: AwareDatetime | None = None
    finished: AwareDatetime | None = None
    """None while the run lasts, and if it was interrupted."""
    summary: str = ""
    waiting: bool = False
    failures: int = 0
    """How many runs in a row have failed."""
    interruptions: int = 0
    """How many runs in a row before this one never ended."""
    errors: list[str] = []
    """Those of the latest run that failed, however long ago."""
    errors_at: AwareDatetime | None = None
    memo: dict[str, Any] = {}
    """What the job hands on to its next run."""


class Heartbeat(_Stored):
    at: AwareDatetime
    off: list[str]
    """What the worker's settings leave undone."""
    problem: str | None = None
    """What keeps the worker from starting jobs."""
    stopped: bool = False

    def is_recent(self, now: dt.datetime) -> bool:
        return not self.stopped and now - self.at < SILENT_AFTER


Stored = TypeVar("Stored", bound=_Stored)


class Records:
    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir / "jobs"

    def read(self, name: str) -> Record:
        return self._load(name, Record) or Record()

    def heartbeat(self) -> Heartbeat | None:
        return self._load(HEARTBEAT, Heartbeat)

    def write(self, name: str, record: Record | Heartbeat) -> None:
        with writing_to(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self.folder / f"{name}.json", record.model_dump_json().encode())

    def _load(self, name: str, kind: type[Stored]) -> Stored | None:
        path = self.folder / f"{name}.json"
        try:
            content = path.read_bytes()
            version = _Stored.model_validate_json(content).format_version
            if version == FORMAT_VERSION:
                return kind.model_validate_json(content)
        except FileNotFoundError:
            return None
        except ValidationError:
            # Every job can find its place again from the archive.
            log.warning("%s is damaged, and is passed over.", path)
            return None
        raise NordrainError(
            f"{other_format(path, version, FORMAT_VERSION)} Upgrade nordrain, or delete the file."
        )
