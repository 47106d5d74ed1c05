"""The job that works through callers' hindcasts, oldest first."""

import datetime as dt
import os
import signal
import sys
from functools import partial
from typing import ClassVar

from service.freshness import utc_now
from service.hindcasts.jobs import Job, JobStore, State
from service.hindcasts.memory_cap import OVER_THE_CAP
from service.hindcasts.running import run_job
from service.logs import configure_logs
from service.settings import Settings
from service.worker.children import child
from service.worker.records import Record
from service.worker.runner import Stopping
from service.worker.schedule import Outcome, Run

NICENESS = 10
CHECK_EVERY_S = 0.2
OUR_FAULT = "The service failed. The fault is ours, and has been logged. Send the job again later."
TOO_MUCH_MEMORY = (
    "The job takes too much memory: the limit (max_hindcast_memory_bytes) is {:,}. "
    "Send fewer rows or columns, or ask for fewer cells or members."
)


class Hindcasts:
    name: ClassVar[str] = "hindcasts"

    def __init__(self, settings: Settings) -> None:
        self._settings, self._jobs = settings, JobStore(settings)

    def occasion(self, record: Record, now: dt.datetime) -> str | None:
        """The job's folder, whose name does not give its id away."""
        return next((job.folder.name for job in self._jobs.all() if not job.state().ended), None)

    def run(self, run: Run) -> Outcome:
        job = next((job for job in self._jobs.all() if job.folder.name == run.occasion), None)
        status = self._run_aside(job, run) if job else None
        if job is None or not job.exists:
            if job:
                job.remove()  # the process may have written more since
            return Outcome("A hindcast was cancelled, or expired.")
        if status == OVER_THE_CAP and not job.state().ended:
            error = TOO_MUCH_MEMORY.format(self._settings.max_hindcast_memory_bytes)
            job.report(State(at=utc_now(), state="failed", error=error))
        if (state := job.state()).ended:
            return Outcome("Refused a hindcast's input." if state.error else "Finished a hindcast.")
        if status == -signal.SIGTERM:  # as when the whole service is being stopped
            raise Stopping
        job.report(State(at=utc_now(), state="failed", error=OUR_FAULT))
        return Outcome(errors=[f"A hindcast ended with status {status}. See the log and memory."])

    def _run_aside(self, job: Job, run: Run) -> int | None:
        """In a process of low priority, which leaves the daily jobs their time and memory."""
        job.report(State(at=utc_now(), state="running"))
        with child(partial(_run, job, self._settings)) as process:
            while process.is_alive() and job.exists:
                run.check()
                process.join(CHECK_EVERY_S)
        return process.exitcode


def _run(job: Job, settings: Settings) -> None:
    os.nice(NICENESS)
    configure_logs(settings)
    sys.exit(0 if run_job(job, settings) else 1)
