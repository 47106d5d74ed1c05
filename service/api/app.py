"""Puts the service together, and runs it."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI
from starlette.middleware.gzip import GZipMiddleware

from nordrain.downscaler import Downscaler
from nordrain.errors import TooLarge
from nordrain.fields import QUANTITY
from nordrain.formats import FORMATS
from service.api import examples, problems
from service.api.lanes import Lanes
from service.api.lingering import LingeringMiddleware
from service.api.openapi import add_problem_schema
from service.api.routes import Resources, router
from service.choices import GridChoices
from service.prediction import Tables, load_downscaler, plan_grid
from service.settings import Settings

DESCRIPTION = f"""Rain gauges in, calibrated rain maps out.

{QUANTITY}

Each POST takes JSON, a gauge file as the body, or an upload. Options go in the JSON or the query.
"""


def create_app(settings: Settings, downscaler: Downscaler) -> FastAPI:
    lanes = Lanes(settings)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        lanes.close()

    app = FastAPI(
        title="nordrain",
        version=version("nordrain"),
        description=DESCRIPTION,
        redoc_url=None,
        lifespan=lifespan,
        # These logs would record the messages of exceptions, which may quote observations.
        telemetry={"logs": False},
    )
    app.state.resources = Resources(settings, downscaler, lanes)
    app.include_router(router)
    problems.install(app)
    # It leaves PNG alone, and compresses large bodies in a thread.
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.add_middleware(LingeringMiddleware)
    add_problem_schema(app.openapi())
    return app


def warm_up(settings: Settings, downscaler: Downscaler) -> None:
    """Pay for imports, fonts and the first pass of the model before any caller has to."""
    tables = Tables(examples.OBSERVATIONS[:1])
    choices = GridChoices(resolution_km=50, quantiles=[0.5])
    for format in FORMATS.values():
        # Past a very low limit, callers are refused. The service itself should still start.
        with suppress(TooLarge):
            plan_grid(tables, choices, format, settings).run(downscaler)


def serve(settings: Settings) -> None:
    downscaler = load_downscaler(settings)
    warm_up(settings, downscaler)
    app = create_app(settings, downscaler)
    logging.getLogger("uvicorn.access").addFilter(_without_query)
    uvicorn.run(app, host=settings.host, port=settings.port, log_level=settings.log_level)


def _without_query(record: logging.LogRecord) -> bool:
    """Keep the query, which can hold a caller's places, out of the access log."""
    record.args = tuple(
        part.partition("?")[0] if isinstance(part, str) else part for part in record.args or ()
    )
    return True
