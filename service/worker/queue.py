"""Handing due jobs to the workers' threads, through huey. A message is a job's name in JSON."""

import logging
import sqlite3
import time
from contextlib import suppress

from huey import Huey, RedisHuey, SqliteHuey
from huey.consumer import ConsumerStopped
from huey.serializer import JSONSerializer
from redis import RedisError

from nordrain.errors import NordrainError
from service.freshness import utc_now
from service.hindcasts.jobs import JobStore
from service.locks import REDIS_TIMEOUT_S
from service.models import Models
from service.redis_client import connect
from service.settings import Settings
from service.worker.jobs import JOB_NAMES, choose_jobs, switched_off
from service.worker.records import HEARTBEAT, Heartbeat, Records
from service.worker.runner import Runner

STOP_WITHIN_S = 5
"""Docker waits ten seconds before it kills."""

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: Settings) -> None:
        """Raises a NordrainError for settings or a data directory that cannot be used."""
        self._poll_s, self._models = settings.worker_poll_s, Models.load(settings)
        self._runner = Runner(settings, choose_jobs(settings, self._models))
        self._records, self._off = Records(settings.data_dir), switched_off(settings)
        self._records.write(HEARTBEAT, Heartbeat(at=utc_now(), off=self._off))
        self._hindcasts = JobStore(settings)
        self._huey = _open_queue(settings, self._records)
        self._enqueue = self._huey.task(name="perform")(self._perform)
        self._next_look_s = 0.0
        self._problem: str | None = None

    def run(self) -> None:
        """Work until SIGTERM or SIGINT. Call it in the main thread."""
        consumer = self._huey.create_consumer(
            # A thread for each job, so that none ever waits for another.
            workers=len(JOB_NAMES),
            periodic=False,
            max_delay=min(1, self._poll_s),
            graceful_signal="TERM",
            shutdown_timeout=STOP_WITHIN_S,
        )
        self._runner.stopping = consumer.stop_flag
        # Each thread would log a trace a second for as long as Redis is down. Once is enough.
        outages = ("Error reading from queue", "Error enqueueing scheduled tasks.")
        for thread in ("Worker", "Scheduler"):
            logger = logging.getLogger(f"huey.consumer.{thread}")
            logger.addFilter(lambda record: record.msg not in outages)
        consumer.start()
        log.info("The worker is running.")
        for sentence in self._off:
            log.warning("%s", sentence)
        checked_s = time.monotonic()
        with suppress(ConsumerStopped):
            while True:
                if time.monotonic() >= self._next_look_s:
                    self._next_look_s = time.monotonic() + self._poll_s
                    self.look_for_work()
                checked_s = consumer.loop(checked_s)
        self._records.write(HEARTBEAT, Heartbeat(at=utc_now(), off=self._off, stopped=True))
        log.info("The worker has stopped.")

    def _perform(self, name: str) -> None:
        if self._runner.perform(name):
            self._next_look_s = 0  # another job may have become due

    def look_for_work(self) -> None:
        problem = self._enqueue_due_jobs()
        try:
            self._records.write(HEARTBEAT, Heartbeat(at=utc_now(), off=self._off, problem=problem))
        except NordrainError as error:
            problem = str(error)
        if problem and problem != self._problem:
            log.error("%s", problem)
        elif self._problem and not problem:
            log.info("Jobs can be started again.")
        self._problem = problem

    def _enqueue_due_jobs(self) -> str | None:
        """Return what stood in the way, if anything."""
        try:
            self._hindcasts.sweep()
            self._models.refresh()
            queued = {task.args[0] for task in self._huey.pending()}
            for name in self._runner.due():
                if name not in queued:
                    self._enqueue(name)
        except RedisError as error:
            return f"Jobs wait for Redis ({type(error).__name__}). Check NORDRAIN_REDIS_URL."
        except (NordrainError, OSError, sqlite3.Error) as error:
            return f"No job can be started: {error}"
        return None


def _open_queue(settings: Settings, records: Records) -> Huey:
    options = {"serializer": JSONSerializer(), "results": False}
    if settings.redis_url:
        pool = connect(settings.redis_url, REDIS_TIMEOUT_S).connection_pool
        return RedisHuey("nordrain", connection_pool=pool, **options)
    path = records.folder / "queue.sqlite"
    try:
        return SqliteHuey("nordrain", filename=str(path), **options)
    except sqlite3.Error as error:
        raise NordrainError(f"Cannot open {path}: {error}. Deleting it loses nothing.") from None
