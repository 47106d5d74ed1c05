"""Recent answers, in this process or in Redis. A hit does not lengthen an entry's life."""

import math
import threading
from typing import cast

from cachetools import TTLCache

from nordrain.formats import Content
from service.api.redis_link import RedisLink
from service.settings import Settings

ENTRY_OVERHEAD_BYTES = 500

# The cache evicts for itself, since Redis's policies cannot tell an answer from a lock or a rate
# counter: all three expire. The index scores each entry by the bytes written up to its end, so
# the oldest entry is too old once its score is a budget behind the newest.
_PUT = """
local index, key, content = KEYS[1], KEYS[2], ARGV[1]
local size, budget, lifetime = tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]
local written = tonumber(redis.call('zrange', index, -1, -1, 'withscores')[2] or 0) + size
while true do
    local oldest, score = unpack(redis.call('zrange', index, 0, 0, 'withscores'))
    if not oldest then break end
    if tonumber(score) > written - budget and redis.call('exists', oldest) == 1 then break end
    redis.call('del', oldest)
    redis.call('zrem', index, oldest)
end
redis.call('set', key, content, 'ex', lifetime)
redis.call('zadd', index, written, key)
redis.call('expire', index, lifetime)
"""


def _size_bytes(content: Content) -> int:
    return len(content) + ENTRY_OVERHEAD_BYTES


def _entry_bytes(settings: Settings, total_bytes: int) -> int:
    """No one answer may push out most of the others."""
    return min(settings.cache_entry_bytes, total_bytes // 8)


class MemoryCache:
    def __init__(self, settings: Settings) -> None:
        self._entry_bytes: float = _entry_bytes(settings, settings.cache_bytes)
        self._lock = threading.Lock()
        self.entries: TTLCache[str, Content] = TTLCache(
            settings.cache_bytes, settings.cache_lifetime_s, getsizeof=_size_bytes
        )

    async def get(self, key: str) -> Content | None:
        with self._lock:
            return self.entries.get(key)

    async def put(self, key: str, content: Content) -> None:
        if _size_bytes(content) <= self._entry_bytes:
            with self._lock:
                self.entries[key] = content

    @property
    def held_bytes(self) -> int:
        with self._lock:
            return int(self.entries.currsize)

    def forget_expired(self) -> None:
        """An idle server must not keep an answer past its stated lifetime."""
        with self._lock:
            self.entries.expire()


class FileCache(MemoryCache):
    """For files that clients read a range at a time. The newest is kept, whatever its size."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._entry_bytes, room_bytes = math.inf, settings.cache_geotiff_bytes
        self.entries = TTLCache(
            room_bytes,
            settings.cache_lifetime_s,
            getsizeof=lambda content: min(_size_bytes(content), room_bytes),
        )


class RedisCache:
    def __init__(self, settings: Settings, link: RedisLink) -> None:
        self._settings, self._link = settings, link
        self._put = link.client.register_script(_PUT)

    async def get(self, key: str) -> Content | None:
        content = await self._link.attempt(lambda: self._link.client.get(f"nordrain:cache:{key}"))
        return cast(bytes | None, content)

    async def put(self, key: str, content: Content) -> None:
        total_bytes = self._settings.cache_bytes
        if self._link.max_memory_bytes:
            # The rest is for the allocator's rounding, buffers, the queue, locks and counters.
            total_bytes = min(total_bytes, self._link.max_memory_bytes // 2)
        entry_bytes = _entry_bytes(self._settings, total_bytes)
        if (size_bytes := _size_bytes(content)) <= entry_bytes:
            keys = ["nordrain:cache-index", f"nordrain:cache:{key}"]
            # The oldest entry that stays can reach past the budget by its own size.
            numbers = [size_bytes, total_bytes - entry_bytes, self._settings.cache_lifetime_s]
            await self._link.attempt(lambda: self._put(keys, [content, *numbers]))


Cache = MemoryCache | RedisCache
