"""The calls. Each receives on the event loop, then plans and runs in a lane."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from fastapi import APIRouter, Request, Response

from nordrain.downscaler import Downscaler
from nordrain.formats import FORMATS, Format
from service.api import bodies, examples, schemas
from service.api.cache import answer_key
from service.api.negotiation import choose_format
from service.api.openapi import describe
from service.api.resources import resources_of
from service.choices import Choices, GridChoices
from service.prediction import POINT_FORMATS, Plan, Tables, plan_grid, plan_points
from service.settings import Settings

CACHE_STATUS = "X-Cache"

router = APIRouter()
Chosen = TypeVar("Chosen", bound=Choices)


@dataclass(frozen=True)
class Work:
    plan: Plan
    downscaler: Downscaler
    key: str | None
    """Its place in the cache, if there is one."""


@router.post(
    "/v1/points",
    summary="Rain at points",
    operation_id="points",
    **describe(
        query=schemas.PointsQuery,
        body=schemas.PointsBody,
        bodies=examples.POINTS_BODIES,
        answer=schemas.PointsAnswer,
        formats=POINT_FORMATS,
    ),
)
async def points(request: Request) -> Response:
    """The distribution of the day's amount at each point, in the order given."""
    return await _answer(request, POINT_FORMATS, bodies.parse_points, plan_points)


@router.post(
    "/v1/grid",
    summary="A rain map",
    operation_id="grid",
    **describe(
        query=GridChoices,
        body=schemas.GridBody,
        bodies=examples.GRID_BODIES,
        answer=schemas.GridAnswer,
        formats=FORMATS,
    ),
)
async def grid(request: Request) -> Response:
    """The distribution of the day's amount at the centre of each cell of a grid in EPSG:3035."""
    return await _answer(request, FORMATS, bodies.parse_grid, plan_grid)


async def _answer(
    request: Request,
    formats: Mapping[str, Format],
    parse: Callable[[bodies.Message], tuple[Tables, Chosen]],
    make_plan: Callable[[Tables, Chosen, Format, Settings], Plan],
) -> Response:
    shared = resources_of(request)
    format = choose_format(request, formats)

    def prepare(message: bodies.Message) -> Work:
        plan = make_plan(*parse(message), format, shared.settings)
        downscaler = shared.models.get(plan.choices.model)
        return Work(plan, downscaler, answer_key(plan, downscaler) if shared.cache else None)

    content, cache_status = await _recall_or_run(request, await _read(request, prepare))
    headers = {
        "Vary": "Accept",
        "Content-Disposition": f"inline; filename=rain{format.suffixes[0]}",
        CACHE_STATUS: cache_status,
    }
    return Response(content, headers=headers, media_type=format.media_type)


async def _read(request: Request, prepare: Callable[[bodies.Message], Work]) -> Work:
    """The body is let go on return, and does not wait with the plan for the model."""
    shared = resources_of(request)
    async with shared.uploads.receive(request) as message:
        # With the body read, the only thing left to receive is the news that the client hung up.
        lane = shared.lanes.for_reading(len(message.body))
        return await lane.run(lambda: prepare(message), hang_up=request.receive)


async def _recall_or_run(request: Request, work: Work) -> tuple[bytes, str]:
    shared = resources_of(request)

    async def run() -> bytes:
        lane = shared.lanes.for_answering(work.plan.effort)
        answer = await lane.run(lambda: work.plan.run(work.downscaler), hang_up=request.receive)
        return answer.content

    if shared.cache is None or work.key is None:
        return await run(), "off"
    content = await shared.cache.get(work.key)
    status = "miss" if content is None else "hit"
    shared.metrics.cache_lookups.labels(status).inc()
    if content is None:
        content = await run()
        await shared.cache.put(work.key, content)
    return content, status
