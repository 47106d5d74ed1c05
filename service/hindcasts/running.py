"""Doing one job. It runs in a process of its own, which may be killed and started again."""

import logging
import shutil
import time
import traceback
import zipfile
from pathlib import Path

from nordrain.errors import InvalidInput, TooLarge
from nordrain.hindcast import hindcast
from nordrain.hindcast.run import Progress, Stage
from nordrain.hindcast.workspace import OtherRun, Workspace
from service.freshness import utc_now
from service.hindcasts.formats import DOWNLOADS
from service.hindcasts.jobs import Job, State
from service.hindcasts.memory_cap import memory_cap
from service.hindcasts.plan import open_record, plan_product
from service.hindcasts.vetting import admit_days
from service.models import Models
from service.settings import Settings

REPORT_EVERY_S = 0.5
MAX_WARNINGS = 100

log = logging.getLogger(__name__)


def run_job(job: Job, settings: Settings) -> bool:
    """Report the job's end, unless the fault is the service's. Then return False."""
    try:
        with memory_cap(settings.max_hindcast_memory_bytes):
            end = _make_result(job, settings)
        job.report(end)
    except Exception as error:
        if isinstance(error, InvalidInput | TooLarge) and not _names_our_file(error, job, settings):
            job.report(State(at=utc_now(), state="failed", error=str(error)))
            return True
        # The message may quote an observation, so the log gets only its type and place.
        if job.exists:
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("%s %s\n%s", type(error).__name__, getattr(error, "strerror", ""), frames)
        return False
    return True


def _names_our_file(error: Exception, job: Job, settings: Settings) -> bool:
    """The library blames its caller for a path that fails, and here its caller is the service."""
    paths = [job.folder, *(value for _, value in settings if isinstance(value, Path))]
    # A relative path may be a plain word, such as "data".
    return any(
        (f"{path}/" if len(path.parts) == 1 and not path.suffix else str(path)) in str(error)
        for path in paths
    )


def _make_result(job: Job, settings: Settings) -> State:
    if job.result.exists():  # killed in the moment of ending
        return State(at=utc_now(), state="done")
    inputs, choices = job.request()
    product = plan_product(inputs, choices, settings)
    record = open_record(inputs, choices, settings, settings.max_hindcast_rows)
    admit_days(record.span, product, settings)
    downscaler = Models.load(settings).get(job.order.model)
    output = job.work / f"rain{DOWNLOADS[job.order.format].suffix}"
    if output.is_dir():  # whole, but killed while it was being zipped
        shutil.rmtree(output)
    output.unlink(missing_ok=True)

    rules = {"progress": _reporter(job), "max_values": settings.max_hindcast_values}
    try:
        summary = hindcast(downscaler, record, product, output, **rules)  # type: ignore[arg-type]
    except OtherRun:  # the archive has revised a day since the job was interrupted
        shutil.rmtree(Workspace(output).folder)
        summary = hindcast(downscaler, record, product, output, **rules)  # type: ignore[arg-type]
    (_zipped(output) if output.is_dir() else output).rename(job.result)
    return State(
        at=utc_now(),
        state="done",
        days=len(summary.span),
        days_done=len(summary.span),
        missing_days=summary.missing_days,
        dropped_rows=summary.dropped_rows,
        warnings=summary.warnings[:MAX_WARNINGS],
    )


def _reporter(job: Job) -> Progress:
    next_s = 0.0

    def report(stage: Stage, done: int, total: int) -> None:
        nonlocal next_s
        if not done or time.monotonic() >= next_s:
            next_s = time.monotonic() + REPORT_EVERY_S
            state = State(at=utc_now(), state="running", stage=stage, days_done=done, days=total)
            job.report(state)

    return report


def _zipped(store: Path) -> Path:
    """Without compression, since the chunks have theirs, and so that Zarr can read it as it is."""
    path = store.with_suffix(".zip")
    with zipfile.ZipFile(path, "w") as archive:
        for file in sorted(filter(Path.is_file, store.rglob("*"))):
            archive.write(file, file.relative_to(store))
    return path
