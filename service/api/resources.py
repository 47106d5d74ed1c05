"""What every request shares, and the chores that keep it fresh."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from fastapi import Request

from service.api import memory
from service.api.cache import Cache, FileCache, MemoryCache, RedisCache
from service.api.lanes import Lanes
from service.api.metrics import Metrics
from service.api.rates import RateLimit
from service.api.redis_link import RedisLink
from service.api.threads import then_dismiss_helpers
from service.api.uploads import Uploads
from service.freshness import Freshness
from service.hindcasts.jobs import JobStore
from service.models import Models
from service.settings import Settings
from service.stored_days import StoredDays

CHORE_PERIOD_S = 1

log = logging.getLogger(__name__)


class Resources:
    def __init__(self, settings: Settings, models: Models) -> None:
        self.settings, self.models = settings, models
        self.lanes = Lanes(settings)
        self.uploads = Uploads(settings)
        self.metrics = Metrics()
        self.freshness = Freshness.of(settings.data_dir)
        url, rate = settings.redis_url, settings.rate_limit
        self.redis = RedisLink(url, settings.redis_timeout_s) if url else None
        self.rate_limit = RateLimit(rate, self.redis) if rate else None
        self.days, self.jobs = StoredDays(settings), JobStore(settings)
        keeps = settings.cache_lifetime_s > 0
        # Answers from stored days stay in memory: a tile should not wait for a trip to Redis.
        self.own_cache = MemoryCache(settings) if keeps else None
        self.geotiff_cache = FileCache(settings) if keeps else None
        self.cache: Cache | None = self.own_cache
        if keeps and self.redis:
            self.cache = RedisCache(settings, self.redis)

    @property
    def caches_in_memory(self) -> list[MemoryCache]:
        return [cache for cache in (self.own_cache, self.geotiff_cache) if cache]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        period_s = self.settings.model_poll_s
        chores = [
            repeat(self.models.refresh, period_s),
            repeat(self._find_latest_map, period_s),
            repeat(memory.return_freed, memory.RETURN_EVERY_S),
            # The worker sweeps too, but a job must expire whichever of the two is down.
            repeat(self.jobs.sweep, self.settings.worker_poll_s),
        ]
        if self.redis:
            await asyncio.to_thread(self.redis.probe)
            chores.append(repeat(self.redis.probe, CHORE_PERIOD_S))
        for cache in self.caches_in_memory:
            chores.append(repeat(cache.forget_expired, CHORE_PERIOD_S))
        tasks = [asyncio.create_task(chore) for chore in chores]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            self.lanes.close()
            if self.redis:
                self.redis.close()

    def _find_latest_map(self) -> None:
        self.freshness = Freshness.of(self.settings.data_dir)


def resources_of(request: Request) -> Resources:
    return request.app.state.resources


async def repeat(chore: Callable[[], None], period_s: float) -> None:
    while True:
        await asyncio.sleep(period_s)
        try:
            await asyncio.to_thread(then_dismiss_helpers, chore)
        except Exception:
            log.exception("%s failed, and will be tried again.", chore.__qualname__)
