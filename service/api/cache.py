"""Recent answers, in this process or in Redis. A hit does not lengthen an entry's life."""

import hashlib
import threading
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import cast

import numpy as np
import orjson
import shapely
from cachetools import TTLCache
from pydantic import BaseModel

import nordrain
from nordrain.downscaler import Downscaler
from nordrain.options import Options
from service import prediction
from service.api.redis_link import RedisLink
from service.prediction import Plan
from service.settings import Settings

ENTRY_OVERHEAD_BYTES = 500
WRITING_LIBRARIES = (
    "torch",
    "numpy",
    "matplotlib",
    "netCDF4",
    "orjson",
    "pyproj",
    "pyarrow",
    "rasterio",
    "shapely",
)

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


def answer_key(plan: Plan, downscaler: Downscaler) -> str:
    """A digest of all that `plan.run(downscaler)` depends on: every field of the plan counts."""
    inputs = [software_digest(), downscaler.version, downscaler.device.type, plan.target.kind, plan]
    return hashlib.sha256(orjson.dumps(inputs, _plain, orjson.OPT_SERIALIZE_NUMPY)).hexdigest()


@cache
def software_digest() -> str:
    """Tells apart the replicas of two releases, or two commits, that share one Redis."""
    digest = hashlib.sha256(" ".join(map(version, WRITING_LIBRARIES)).encode())
    for folder in map(Path, (*nordrain.__path__, *prediction.__path__)):
        for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.npz")]):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _plain(value: np.ndarray | shapely.Geometry | BaseModel | Options) -> object:
    match value:
        case np.ndarray():
            return value.tolist()
        case shapely.Geometry():
            return hashlib.sha256(value.wkb).hexdigest()
    return vars(value)


def _size_bytes(content: bytes) -> int:
    return len(content) + ENTRY_OVERHEAD_BYTES


def _entry_bytes(settings: Settings, total_bytes: int) -> int:
    """No one answer may push out most of the others."""
    return min(settings.cache_entry_bytes, total_bytes // 8)


class MemoryCache:
    def __init__(self, settings: Settings) -> None:
        self._entry_bytes = _entry_bytes(settings, settings.cache_bytes)
        self._lock = threading.Lock()
        self.entries: TTLCache[str, bytes] = TTLCache(
            settings.cache_bytes, settings.cache_lifetime_s, getsizeof=_size_bytes
        )

    async def get(self, key: str) -> bytes | None:
        with self._lock:
            return self.entries.get(key)

    async def put(self, key: str, content: bytes) -> None:
        if _size_bytes(content) <= self._entry_bytes:
            with self._lock:
                self.entries[key] = content

    def forget_expired(self) -> None:
        """An idle server must not keep an answer past its stated lifetime."""
        with self._lock:
            self.entries.expire()


class RedisCache:
    def __init__(self, settings: Settings, link: RedisLink) -> None:
        self._settings, self._link = settings, link
        self._put = link.client.register_script(_PUT)

    async def get(self, key: str) -> bytes | None:
        content = await self._link.attempt(lambda: self._link.client.get(f"nordrain:cache:{key}"))
        return cast(bytes | None, content)

    async def put(self, key: str, content: bytes) -> None:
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
