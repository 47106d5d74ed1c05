"""Callers' hindcasts in the data directory, where the servers and the workers meet.

A job lives for as long as its `order.json`, which only a server writes, and only once. The worker
writes `state.json`, so nothing that it does can bring a cancelled job back.
"""

import datetime as dt
import hashlib
import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from ingest.archive.errors import writing_to
from nordrain.files import write_atomically
from nordrain.hindcast.run import Stage
from service.freshness import utc_now
from service.hindcasts.choices import HindcastChoices
from service.hindcasts.plan import Inputs
from service.settings import Settings

ABANDONED_AFTER = dt.timedelta(minutes=10)
"""No server takes this long to store an order."""

FormatName = Literal["netcdf", "zarr", "csv", "parquet"]
Phase = Literal["queued", "running", "done", "failed"]


class Order(BaseModel):
    format_version: Literal[1] = 1
    owner: str | None
    """A digest of the caller's key. None if the service has no keys."""
    created_at: AwareDatetime
    model: str
    format: FormatName


class State(BaseModel):
    format_version: Literal[1] = 1
    at: AwareDatetime
    state: Phase
    stage: Stage | None = None
    days_done: int | None = None
    days: int | None = None
    missing_days: int | None = None
    dropped_rows: int | None = None
    warnings: list[str] = []
    error: str | None = None

    @property
    def ended(self) -> bool:
        return self.state in ("done", "failed")


class _Request(BaseModel):
    choices: HindcastChoices
    file_names: list[str]


@dataclass(frozen=True)
class Job:
    folder: Path
    order: Order

    @property
    def work(self) -> Path:
        """Holds the caller's input and all that is half done."""
        return self.folder / "work"

    @property
    def result(self) -> Path:
        return self.folder / "result"

    @property
    def exists(self) -> bool:
        return (self.folder / "order.json").exists()

    def state(self) -> State:
        try:
            return State.model_validate_json((self.folder / "state.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return State(at=self.order.created_at, state="queued")

    def report(self, state: State) -> None:
        if state.ended:  # first, so that the input is gone when the caller hears of the end
            shutil.rmtree(self.work, ignore_errors=True)
        write_atomically(self.folder / "state.json", state.model_dump_json().encode())

    def request(self) -> tuple[Inputs, HindcastChoices]:
        request = _Request.model_validate_json((self.work / "request.json").read_bytes())
        files = [(n, (self.work / str(i)).read_bytes()) for i, n in enumerate(request.file_names)]
        stations, areas = (p if p.exists() else None for p in _others(self.work))
        return Inputs(files, stations, areas), request.choices

    def remove(self) -> None:
        (self.folder / "order.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)


class JobStore:
    def __init__(self, settings: Settings) -> None:
        self._folder = settings.data_dir / "hindcasts"
        self._lifetime = dt.timedelta(seconds=settings.hindcast_lifetime_s)

    def add(
        self,
        order: Order,
        choices: HindcastChoices,
        files: list[tuple[str, bytes]],
        **others: bytes,
    ) -> tuple[str, Job]:
        """Return the id, which is stored nowhere. `others` are the stations and the areas."""
        id = secrets.token_urlsafe(24)
        job = Job(self._folder_of(id), order)
        request = _Request(choices=choices, file_names=[name for name, _ in files])
        contents = {str(index): content for index, (_, content) in enumerate(files)} | others
        contents["request.json"] = request.model_dump_json(exclude_unset=True).encode()
        try:
            with writing_to(self._folder):
                job.folder.mkdir(0o700, parents=True)
                job.work.mkdir()
                for name, content in contents.items():
                    (job.work / name).write_bytes(content)
                write_atomically(job.folder / "order.json", order.model_dump_json().encode())
        finally:
            if not job.exists:
                shutil.rmtree(job.folder, ignore_errors=True)
        return id, job

    def find(self, id: str, owner: str | None) -> Job | None:
        job = self._live(self._folder_of(id))
        return job if job and job.order.owner == owner else None

    def all(self) -> list[Job]:
        """Oldest first."""
        jobs = filter(None, map(self._live, self._folder.glob("job-*")))
        return sorted(jobs, key=lambda job: job.order.created_at)

    def expires_at(self, state: State) -> dt.datetime:
        return state.at + self._lifetime

    def sweep(self) -> None:
        """Remove what has expired, and what a kill left of a job that was being made or removed."""
        for folder in self._folder.glob("job-*"):
            with suppress(FileNotFoundError):
                changed = dt.datetime.fromtimestamp(folder.stat().st_mtime, dt.UTC)
                if job := self._read(folder):
                    if self._has_expired(job):
                        job.remove()
                elif utc_now() - changed > ABANDONED_AFTER:
                    shutil.rmtree(folder, ignore_errors=True)

    def _folder_of(self, id: str) -> Path:
        return self._folder / f"job-{hashlib.sha256(id.encode()).hexdigest()[:32]}"

    def _has_expired(self, job: Job) -> bool:
        return self.expires_at(job.state()) <= utc_now()

    def _live(self, folder: Path) -> Job | None:
        job = self._read(folder)
        return None if job is None or self._has_expired(job) else job

    def _read(self, folder: Path) -> Job | None:
        try:
            return Job(folder, Order.model_validate_json((folder / "order.json").read_bytes()))
        except (FileNotFoundError, NotADirectoryError, ValidationError):
            return None


def _others(work: Path) -> tuple[Path, Path]:
    return work / "stations", work / "areas"
