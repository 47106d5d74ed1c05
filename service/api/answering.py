"""An answer from the cache, or else from a lane."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from fastapi import Request

from nordrain.formats import Content
from service.api.cache import Cache
from service.api.resources import resources_of

CACHE_STATUS = "X-Cache"

Result = TypeVar("Result")


async def in_lane(request: Request, work: Callable[[], Result], effort: float = 0) -> Result:
    """For a request whose body has been read, or is not wanted."""

    async def hang_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    return await resources_of(request).lanes.for_answering(effort).run(work, hang_up)


async def recall_or_make(
    request: Request, cache: Cache | None, key: str, make: Callable[[], Awaitable[Content]]
) -> tuple[Content, str]:
    """Return the answer, and the value of its `CACHE_STATUS` header."""
    if cache is None:
        return await make(), "off"
    if (content := await cache.get(key)) is not None:
        return content, counted(request, "hit")
    status, content = counted(request, "miss"), await make()
    await cache.put(key, content)
    return content, status


def counted(request: Request, status: str) -> str:
    resources_of(request).metrics.cache_lookups.labels(status).inc()
    return status
