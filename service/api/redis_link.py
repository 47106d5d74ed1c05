"""Redis as the server uses it: welcome when it answers, and never waited for when it does not."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

from pydantic import SecretStr
from redis import RedisError

from service.redis_client import connect

THREADS = 4
DEADLINE_TIMEOUTS = 4
"""A call's whole wait, which also covers what no socket timeout does, such as a name look-up."""

Result = TypeVar("Result")

log = logging.getLogger(__name__)


class RedisLink:
    """After one failure, requests leave Redis alone until `probe` finds it well again."""

    def __init__(self, url: SecretStr, timeout_s: float) -> None:
        self.client = connect(url, timeout_s)
        self.up: bool | None = None
        """None until the first probe."""
        self.max_memory_bytes = 0
        """Redis's own limit, or 0 if it has none."""
        self._deadline_s = DEADLINE_TIMEOUTS * timeout_s
        self._threads = ThreadPoolExecutor(THREADS, thread_name_prefix="redis")

    async def attempt(self, call: Callable[[], Result]) -> Result | None:
        """Return what the call returns, or None if Redis is down."""
        if not self.up:
            return None
        try:
            async with asyncio.timeout(self._deadline_s):
                return await asyncio.wrap_future(self._threads.submit(self._guarded, call))
        except TimeoutError as error:
            self._mark_down(error)
            return None

    def probe(self) -> None:
        try:
            memory = cast(dict[str, Any], self.client.info("memory"))
            # A Redis that is full or read-only answers, and is still of no use.
            self.client.set("nordrain:probe", b"", ex=10)
        except RedisError as error:
            self._mark_down(error)
            return
        self.max_memory_bytes = memory.get("maxmemory", 0)
        if not self.up:
            log.info("Redis is up.")
            if self.max_memory_bytes and memory.get("maxmemory_policy") != "noeviction":
                log.warning("A full Redis may evict locks. Set its maxmemory-policy to noeviction.")
        self.up = True

    def close(self) -> None:
        self._threads.shutdown(wait=False)
        self.client.close()

    def _guarded(self, call: Callable[[], Result]) -> Result | None:
        try:
            return call() if self.up else None  # it may have failed while this call was in line
        except RedisError as error:
            self._mark_down(error)
            return None

    def _mark_down(self, error: Exception) -> None:
        was_up, self.up = self.up, False
        if was_up is not False:
            # Redis's own message can quote a command, and so an answer.
            log.warning("Redis is down (%s). Predictions go on without it.", type(error).__name__)
