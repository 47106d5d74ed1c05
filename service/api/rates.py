"""How often each caller may call."""

import math
import time

import limits
from fastapi import HTTPException
from limits.storage import MemoryStorage, RedisStorage, Storage
from limits.strategies import FixedWindowRateLimiter

from service.api.redis_link import RedisLink


class RateLimit:
    """Counts in Redis, for all replicas together. Without it, each process counts alone."""

    def __init__(self, rate: str, link: RedisLink | None) -> None:
        self._rate, self._link = limits.parse(rate), link
        self._local = MemoryStorage()
        if link:
            pool = link.client.connection_pool
            self._shared = RedisStorage("redis://", pool, key_prefix="nordrain:rate")

    async def admit(self, caller: str) -> None:
        """Count a call, and raise a 429 if it is one too many."""
        wait_s = None
        if self._link:
            wait_s = await self._link.attempt(lambda: self._count(self._shared, caller))
        if wait_s is None:
            wait_s = self._count(self._local, caller)
        if wait_s:
            detail = f"The limit is {self._rate}. Try again in {wait_s} s."
            raise HTTPException(429, detail, {"Retry-After": str(wait_s)})

    def _count(self, storage: Storage, caller: str) -> int:
        """Return the seconds until the caller may call again, or 0 if this call is allowed."""
        limiter = FixedWindowRateLimiter(storage)
        if limiter.hit(self._rate, caller):
            return 0
        reset_time = limiter.get_window_stats(self._rate, caller).reset_time
        # Redis rounds a lifetime to the nearest second, which may be down.
        return max(math.ceil(reset_time - time.time()), 0) + 1
