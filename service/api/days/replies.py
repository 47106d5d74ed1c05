"""How a GET finds its day, and how its answer is made, kept and revalidated.

What is in memory is answered on the event loop. Everything that reads a file or computes an array
goes to a lane.
"""

import datetime as dt
import hashlib
from collections.abc import Callable

from fastapi import Request, Response

from ingest.archive import NoSuchDay
from ingest.archive.days import NONE_YET, Day
from nordrain.formats import Content, Format
from nordrain.stored.day import StoredDay
from nordrain.stored.summary import Summary
from service.api.answering import CACHE_STATUS, in_lane, recall_or_make
from service.api.cache_keys import software_digest
from service.api.compression import Encoding
from service.api.days.ranges import in_ranges
from service.api.resources import Resources, resources_of
from service.stored_days import Edition

# How long a client may reuse an answer without asking. Even a final day is not immutable: it is
# made again if an operator changes its readings.
MOVING_S, PROVISIONAL_S, FINAL_S = 60, 300, 86_400


def resolve(shared: Resources, day: Day) -> dt.date:
    if date := shared.freshness.latest if day == "latest" else day:
        return date
    raise NoSuchDay(NONE_YET)


async def find(request: Request, day: Day) -> tuple[Edition, Summary]:
    shared = resources_of(request)
    edition = shared.days.edition(resolve(shared, day))
    summary = shared.days.held_summary(edition)
    return edition, summary or await in_lane(request, lambda: shared.days.summary(edition))


async def load(request: Request, edition: Edition) -> StoredDay:
    days = resources_of(request).days
    return days.held_day(edition) or await in_lane(request, lambda: days.day(edition))


def lifetime_s(day: Day, summary: Summary) -> int:
    return MOVING_S if day == "latest" else FINAL_S if summary.final else PROVISIONAL_S


def at_once(request: Request, content: bytes, format: Format, max_age_s: int) -> Response:
    """Reply with an answer that is cheaper to make than to keep."""
    headers = _headers(request, _digest(content), max_age_s)
    if _unchanged(request, headers["ETag"]):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=format.media_type)


async def computed(
    request: Request,
    work: Callable[[], Content],
    format: Format,
    max_age_s: int,
    *,
    basis: object,
    effort: float = 0,
) -> Response:
    """Reply with what `work` returns, unless the client or the cache has it already.

    The `repr` of `basis` must name all that the answer depends on, besides the code and the format.
    """
    shared = resources_of(request)
    key = _digest(repr((software_digest(), format.name, basis)).encode())
    headers = _headers(request, key, max_age_s)
    if _unchanged(request, headers["ETag"]):
        return Response(status_code=304, headers=headers)

    encoding = Encoding.of(request, format)
    is_ranged = format.name == "geotiff"
    content, status = await recall_or_make(
        request,
        shared.geotiff_cache if is_ranged else shared.own_cache,
        encoding.key(key),
        lambda: in_lane(request, lambda: encoding.encode(work()), effort),
    )
    headers |= encoding.headers | {CACHE_STATUS: status}
    if is_ranged:
        return in_ranges(request, content, headers, format.media_type)
    return Response(content, headers=headers, media_type=format.media_type)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _headers(request: Request, tag: str, max_age_s: int) -> dict[str, str]:
    audience = "private" if resources_of(request).settings.days_need_key else "public"
    # Weak, since gzip changes the bytes and not the meaning.
    return {
        "ETag": f'W/"{tag}"',
        "Cache-Control": f"{audience}, max-age={max_age_s}",
        "Vary": "Accept",
    }


def _unchanged(request: Request, etag: str) -> bool:
    known = ",".join(request.headers.getlist("if-none-match"))
    return known == "*" or etag.removeprefix("W/") in known
