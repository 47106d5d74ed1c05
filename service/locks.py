"""Locks that keep two workers from the same job, and that a killed worker cannot leave behind.

with job_locks(settings).hold("analysis") as lease:
    ...
    lease.check()  # before each step that must not be done twice
"""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import filelock
from redis import Redis, RedisError
from redis.exceptions import LockNotOwnedError
from redis.lock import Lock

from nordrain.errors import NordrainError
from service.redis_client import connect
from service.settings import Settings

LIFETIME_S = 60.0
RENEWALS_PER_LIFETIME = 6
REDIS_TIMEOUT_S = 5

log = logging.getLogger(__name__)


class LockHeld(NordrainError):
    """Another worker has the job."""

    def __init__(self, name: str) -> None:
        super().__init__(f"Another worker is doing {name}.")


class LockUnavailable(NordrainError):
    """Redis cannot say who has the job, or no longer says that we do. Try the job again later."""


@dataclass
class Lease:
    name: str
    valid_until: float = math.inf
    """On the monotonic clock."""

    @property
    def lost(self) -> bool:
        return time.monotonic() >= self.valid_until

    def check(self) -> None:
        if self.lost:
            raise LockUnavailable(f"The lock on {self.name} was lost. Check that Redis is running.")


@dataclass(frozen=True)
class FileLocks:
    """The system releases these when their process ends, so they need no lifetime."""

    folder: Path

    @contextmanager
    def hold(self, name: str) -> Iterator[Lease]:
        """Take the lock at once, or raise LockHeld."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self.folder / f"{quote(name, safe='')}.lock")
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise LockHeld(name) from None
        try:
            yield Lease(name)
        finally:
            lock.release()


@dataclass(frozen=True)
class RedisLocks:
    """These expire after `lifetime_s`, and a thread renews them for as long as they are held."""

    client: Redis
    lifetime_s: float = LIFETIME_S

    @contextmanager
    def hold(self, name: str) -> Iterator[Lease]:
        """Take the lock at once, or raise LockHeld or LockUnavailable."""
        lock = self.client.lock(f"nordrain:lock:{name}", self.lifetime_s, thread_local=False)
        # Counted from before the call, so that the lease ends here before it does in Redis.
        lease = Lease(name, time.monotonic() + self.lifetime_s)
        try:
            if not lock.acquire(blocking=False):
                raise LockHeld(name)
        except RedisError as error:
            raise LockUnavailable(
                f"Cannot lock {name}: Redis failed with {type(error).__name__}. "
                "Check that it is running, and NORDRAIN_REDIS_URL."
            ) from None
        done = threading.Event()
        renewer = threading.Thread(target=self._renew, args=(lock, lease, done), daemon=True)
        renewer.start()
        try:
            yield lease
        finally:
            done.set()
            renewer.join()
            with suppress(RedisError):  # it is another's by now, or will expire
                lock.release()

    def _renew(self, lock: Lock, lease: Lease, done: threading.Event) -> None:
        while not done.wait(self.lifetime_s / RENEWALS_PER_LIFETIME) and not lease.lost:
            asked = time.monotonic()
            try:
                lock.reacquire()
                lease.valid_until = asked + self.lifetime_s
            except LockNotOwnedError:
                lease.valid_until = asked
            except RedisError as error:
                log.warning("Cannot renew the lock on %s: %s.", lease.name, type(error).__name__)


def file_locks(settings: Settings) -> FileLocks:
    return FileLocks(settings.data_dir / "locks")


def job_locks(settings: Settings) -> FileLocks | RedisLocks:
    if settings.redis_url is None:
        return file_locks(settings)
    return RedisLocks(connect(settings.redis_url, REDIS_TIMEOUT_S))
