"""The calls. Each receives on the event loop, then plans and runs in a lane."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from nordrain.downscaler import Downscaler
from nordrain.formats import FORMATS, Format
from service.api import bodies, examples, schemas
from service.api.lanes import Lanes
from service.api.negotiation import choose_format
from service.api.openapi import describe
from service.choices import Choices, GridChoices
from service.prediction import POINT_FORMATS, Plan, Tables, plan_grid, plan_points
from service.settings import Settings

router = APIRouter()
Chosen = TypeVar("Chosen", bound=Choices)


@dataclass(frozen=True)
class Resources:
    """What every request shares."""

    settings: Settings
    downscaler: Downscaler
    lanes: Lanes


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


@router.get("/healthz", summary="Liveness", operation_id="health")
async def health() -> schemas.Health:
    return schemas.Health()


@router.get("/readyz", summary="Readiness", operation_id="readiness")
async def readiness(request: Request) -> schemas.Readiness:
    """The service listens only once its model is loaded and warmed."""
    return schemas.Readiness(model=_resources(request).downscaler.version)


@router.get("/", include_in_schema=False)
async def home() -> Response:
    return RedirectResponse("docs")


async def _answer(
    request: Request,
    formats: Mapping[str, Format],
    parse: Callable[[bodies.Message], tuple[Tables, Chosen]],
    make_plan: Callable[[Tables, Chosen, Format, Settings], Plan],
) -> Response:
    shared = _resources(request)
    format = choose_format(request, formats)
    message = await bodies.receive(request, shared.settings.max_body_bytes)
    # With the body read, the only thing left to receive is the news that the client hung up.
    plan = await shared.lanes.for_reading(len(message.body)).run(
        lambda: make_plan(*parse(message), format, shared.settings), hang_up=request.receive
    )
    answer = await shared.lanes.for_answering(plan.values).run(
        lambda: plan.run(shared.downscaler), hang_up=request.receive
    )
    headers = {
        "Vary": "Accept",
        "Content-Disposition": f"inline; filename=rain{format.suffixes[0]}",
    }
    return Response(answer.content, headers=headers, media_type=format.media_type)


def _resources(request: Request) -> Resources:
    return request.app.state.resources
