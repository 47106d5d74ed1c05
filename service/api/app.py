"""Puts the service together, and runs it."""

import gc
from contextlib import suppress
from importlib import import_module
from importlib.metadata import version

import uvicorn
from fastapi import Depends, FastAPI
from starlette.middleware.cors import CORSMiddleware

from nordrain.downscaler import Downscaler
from nordrain.errors import TooLarge
from nordrain.fields import QUANTITY
from nordrain.formats import FORMATS
from service.api import access, examples, hindcasts, monitoring, problems, routes
from service.api.answering import CACHE_STATUS
from service.api.cache_keys import software_digest
from service.api.compression import CompressingMiddleware
from service.api.connections import Connection
from service.api.days import routes as day_routes
from service.api.days import tiles
from service.api.lingering import LingeringMiddleware
from service.api.observing import REQUEST_ID, ObservingMiddleware
from service.api.openapi import add_problem_schema
from service.api.resources import Resources
from service.api.sending import SendingMiddleware
from service.api.threads import then_dismiss_helpers
from service.choices import GridChoices
from service.models import Models
from service.prediction import Tables, plan_grid
from service.settings import Settings
from service.web import routes as pages

EXPOSED_HEADERS = (
    "Content-Disposition",
    "ETag",
    "Location",
    "Retry-After",
    REQUEST_ID,
    CACHE_STATUS,
)

DESCRIPTION = f"""Rain gauges in, calibrated rain maps out.

{QUANTITY}

Each POST takes JSON, a gauge file as the body, or an upload. Options go in the JSON or the query.
The worker's daily maps are a plain GET, under `/v1/days` and `/v1/tiles`.
Many days at once are a job, under `/v1/hindcasts`.
"""


def create_app(settings: Settings, models: Models) -> FastAPI:
    resources = Resources(settings, models)
    app = FastAPI(
        title="nordrain",
        version=version("nordrain"),
        description=DESCRIPTION,
        docs_url=None,  # FastAPI's own page loads from a CDN
        redoc_url=None,
        lifespan=lambda app: resources.running(),
        # These logs would record the messages of exceptions, which may quote observations.
        telemetry={"logs": False},
    )
    app.state.resources = resources
    for router in (routes.router, hindcasts.router):
        app.include_router(router, dependencies=[Depends(access.limit_rate)])
    app.include_router(monitoring.router)
    for router in (day_routes.router, tiles.router):
        app.include_router(router, dependencies=[Depends(access.admit_reader)])
    app.include_router(pages.router)

    # Innermost first, so that errors too carry the CORS headers and a request id.
    app.add_middleware(SendingMiddleware, settings)
    problems.install(app)
    app.add_middleware(CompressingMiddleware)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["DELETE", "GET", "POST"],
            allow_headers=["Authorization", "If-None-Match", "X-API-Key"],
            expose_headers=EXPOSED_HEADERS,
        )
    app.add_middleware(ObservingMiddleware, resources.metrics)
    app.add_middleware(LingeringMiddleware)
    add_problem_schema(app.openapi())
    return app


def warm_up(settings: Settings, downscaler: Downscaler) -> None:
    """Pay for imports, fonts and the first pass of the model before any caller has to."""
    import_module("nordrain.products.check")  # `Downscaler` waits until its first check
    software_digest()
    tables = Tables(examples.OBSERVATIONS[:1])
    choices = GridChoices(resolution_km=50, quantiles=[0.5])
    for format in FORMATS.values():
        # Past a very low limit, callers are refused. The service itself should still start.
        with suppress(TooLarge):
            plan_grid(tables, choices, format, settings).run(downscaler)


def serve(settings: Settings) -> None:
    """Serve until stopped. The caller has checked the exposure and configured the logs."""
    models = Models.load(settings)
    then_dismiss_helpers(lambda: warm_up(settings, models.get()))
    app = create_app(settings, models)
    gc.freeze()  # or a body of many rows sets off searches through all of torch's objects
    uvicorn.run(
        app,
        host=settings.host,
        port=settings.port,
        http=Connection,
        log_config=None,
        # uvicorn's own lines for requests and WebSockets hold the query.
        access_log=False,
        ws="none",
        # Longer than a proxy keeps an idle connection, or a close could cross a new request.
        timeout_keep_alive=75,
        # Or a client that never reads its answer would keep a stopped server alive.
        timeout_graceful_shutdown=300,
    )
