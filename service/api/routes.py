"""The POST calls that predict."""

from fastapi import APIRouter, Request, Response

from service.api import calls
from service.api.openapi import describe
from service.api.predicting import answer

router = APIRouter(generate_unique_id_function=lambda route: route.name)


@router.post("/v1/points", summary="Rain at points", **describe(calls.POINTS))
async def points(request: Request) -> Response:
    """The distribution of the day's amount at each point, in the order given."""
    return await answer(request, calls.POINTS)


@router.post("/v1/grid", summary="A rain map", **describe(calls.GRID))
async def grid(request: Request) -> Response:
    """The distribution of the day's amount at the centre of each cell of a grid in EPSG:3035."""
    return await answer(request, calls.GRID)


@router.post("/v1/areas", summary="Rain over areas", **describe(calls.AREAS))
async def areas(request: Request) -> Response:
    """The distribution of the day's mean amount over each polygon, in the order given."""
    return await answer(request, calls.AREAS)


@router.post("/v1/check", summary="A check of the gauges", **describe(calls.CHECK))
async def check(request: Request) -> Response:
    """A verdict on each reading, from what the other gauges predict there."""
    return await answer(request, calls.CHECK)
