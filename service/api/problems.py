"""Every error as an RFC 9457 problem document."""

import logging
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from ingest.archive import ArchiveError, NoSuchDay
from ingest.readings import ReadingsError
from nordrain.errors import Fault, InvalidInput, TooLarge
from service.api.lanes import Busy

MEDIA_TYPE = "application/problem+json"
RETRY_AFTER_S = 2
UNREADABLE_RETRY_AFTER_S = 300
# nginx's code for a client that hung up. Nobody is left to receive it.
CLIENT_CLOSED_REQUEST = 499

log = logging.getLogger(__name__)


class BadValue(BaseModel):
    message: str = Field(description="What is wrong, and how to cure it.")
    field: str | None = None
    row: int | None = Field(None, description="A list's index, from 0, or a file's line.")


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause and the cure.")
    errors: list[BadValue] = []


def problem(
    status: int, detail: str, faults: Sequence[Fault] = (), headers: Mapping[str, str] | None = None
) -> Response:
    errors = [BadValue(**asdict(fault)) for fault in faults]
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=errors)
    return Response(body.model_dump_json(exclude_none=True), status, headers, MEDIA_TYPE)


def install(app: FastAPI) -> None:
    app.add_exception_handler(HTTPException, _respond)
    app.add_middleware(ProblemMiddleware)


class ProblemMiddleware:
    """Answers every exception here, where the framework would pass it on to the server's log."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        try:
            await self.app(scope, receive, send)
        except Exception as error:
            response = await _respond(Request(scope), error)
            await response(scope, receive, send)


async def _respond(request: Request, error: Exception) -> Response:
    match error:
        case InvalidInput():
            return problem(422, str(error), error.faults)
        case TooLarge():
            return problem(413, str(error))
        case Busy():
            return problem(503, str(error), headers={"Retry-After": str(RETRY_AFTER_S)})
        case NoSuchDay():
            # The day may be stored at any moment, so no cache may keep this answer.
            detail = f"{error} GET /v1/days lists what there is."
            return problem(404, detail, headers={"Cache-Control": "no-store"})
        case ArchiveError() | ReadingsError():
            log.error("%s", error)  # it names a file, which is for the operator to know
            detail = "A stored day cannot be read. The service's log says which, and why."
            return problem(503, detail, headers={"Retry-After": str(UNREADABLE_RETRY_AFTER_S)})
        case HTTPException(status_code=404):
            return problem(404, "There is nothing at this path. /docs lists the calls.")
        case HTTPException(status_code=405, headers={"Allow": allowed}):
            return problem(405, f"This path takes {allowed}.", headers=error.headers)
        case HTTPException():
            return problem(error.status_code, error.detail, headers=error.headers)
        case ClientDisconnect():
            return Response(status_code=CLIENT_CLOSED_REQUEST)
    # The exception's message may quote an observation, so the log gets only its type and place.
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s\n%s", type(error).__name__, frames)
    return problem(500, "The service failed. The fault is ours, and has been logged.")
