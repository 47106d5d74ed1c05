"""The calls. Each receives on the event loop, then plans and runs in a lane."""

from collections.abc import Callable
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from nordrain.downscaler import Downscaler
from service.api import bodies, calls
from service.api.cache import answer_key
from service.api.compression import Encoding
from service.api.negotiation import choose_format
from service.api.openapi import describe
from service.api.resources import resources_of
from service.prediction import Plan

CACHE_STATUS = "X-Cache"

router = APIRouter(generate_unique_id_function=lambda route: route.name)


@dataclass(frozen=True)
class Work:
    plan: Plan
    downscaler: Downscaler
    encoding: Encoding
    key: str | None
    """Its place in the cache, if there is one."""

    def run(self) -> bytes:
        return self.encoding.encode(self.plan.run(self.downscaler))


@router.post("/v1/points", summary="Rain at points", **describe(calls.POINTS))
async def points(request: Request) -> Response:
    """The distribution of the day's amount at each point, in the order given."""
    return await _answer(request, calls.POINTS)


@router.post("/v1/grid", summary="A rain map", **describe(calls.GRID))
async def grid(request: Request) -> Response:
    """The distribution of the day's amount at the centre of each cell of a grid in EPSG:3035."""
    return await _answer(request, calls.GRID)


@router.post("/v1/areas", summary="Rain over areas", **describe(calls.AREAS))
async def areas(request: Request) -> Response:
    """The distribution of the day's mean amount over each polygon, in the order given."""
    return await _answer(request, calls.AREAS)


@router.post("/v1/check", summary="A check of the gauges", **describe(calls.CHECK))
async def check(request: Request) -> Response:
    """A verdict on each reading, from what the other gauges predict there."""
    return await _answer(request, calls.CHECK)


async def _answer(request: Request, call: calls.Call) -> Response:
    shared = resources_of(request)
    format = choose_format(request, call.formats)
    encoding = Encoding.of(request, format)

    def prepare(message: bodies.Message) -> Work:
        tables, choices = bodies.parse(message, call, shared.settings.limits)
        plan = call.plan(tables, choices, format, shared.settings)
        downscaler = shared.models.get(plan.choices.model)
        key = encoding.key(answer_key(plan, downscaler)) if shared.cache else None
        return Work(plan, downscaler, encoding, key)

    content, cache_status = await _recall_or_run(request, await _read(request, prepare))
    headers = encoding.headers | {
        "Content-Disposition": f"inline; filename={call.file_stem}{format.suffixes[0]}",
        CACHE_STATUS: cache_status,
    }
    return Response(content, headers=headers, media_type=format.media_type)


async def _read(request: Request, prepare: Callable[[bodies.Message], Work]) -> Work:
    """The body is let go on return, and does not wait with the plan for the model."""
    shared = resources_of(request)
    async with shared.uploads.receive(request) as message:
        # With the body read, the only thing left to receive is the news that the client hung up.
        lane = shared.lanes.for_reading(message.body)
        return await lane.run(lambda: prepare(message), hang_up=request.receive)


async def _recall_or_run(request: Request, work: Work) -> tuple[bytes, str]:
    shared = resources_of(request)

    async def run() -> bytes:
        lane = shared.lanes.for_answering(work.plan.effort)
        return await lane.run(work.run, hang_up=request.receive)

    if shared.cache is None or work.key is None:
        return await run(), "off"
    content = await shared.cache.get(work.key)
    status = "miss" if content is None else "hit"
    shared.metrics.cache_lookups.labels(status).inc()
    if content is None:
        content = await run()
        await shared.cache.put(work.key, content)
    return content, status
