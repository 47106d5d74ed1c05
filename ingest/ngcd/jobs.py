"""The jobs that are at the CDS, kept on disk so that a restart does not lose their place."""

import datetime as dt
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ingest.archive import ArchiveError
from ingest.archive.errors import writing_to
from ingest.archive.ngcd import Edition
from ingest.ngcd.catalogue import Batch, Offer
from nordrain.files import write_atomically

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Job:
    id: str
    batch: Batch
    submitted_s: float
    """Since the Unix epoch."""


class JobFile:
    """The caller keeps other processes away from it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.jobs = self._load() if path.exists() else []

    def add(self, job: Job) -> None:
        self.jobs.append(job)
        self._save()

    def forget(self, job: Job) -> None:
        self.jobs.remove(job)
        self._save()

    def _save(self) -> None:
        saved = {"format_version": FORMAT_VERSION, "jobs": [asdict(job) for job in self.jobs]}
        with writing_to(self._path):
            write_atomically(self._path, json.dumps(saved, default=str).encode())

    def _load(self) -> list[Job]:
        try:
            saved = json.loads(self._path.read_bytes())
            if saved["format_version"] == FORMAT_VERSION:
                return [_job(record) for record in saved["jobs"]]
            cause = f"it has format version {saved['format_version']}, not {FORMAT_VERSION}"
        except (OSError, KeyError, TypeError, ValueError) as error:
            cause = repr(error)
        raise ArchiveError(
            f"Cannot read {self._path} ({cause}). Delete it: its days are then asked for again."
        )


def _job(record: dict[str, Any]) -> Job:
    offer, dates = record["batch"]["offer"], record["batch"]["dates"]
    batch = Batch(
        Offer(Edition.of(offer["edition"]), tuple((key, value) for key, value in offer["keys"])),
        tuple(map(dt.date.fromisoformat, dates)),
    )
    return Job(record["id"], batch, record["submitted_s"])
