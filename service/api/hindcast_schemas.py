"""What the hindcast calls take and answer, for OpenAPI."""

import datetime as dt
from typing import Any

from fastapi import Response
from pydantic import BaseModel, Field

from nordrain.hindcast.run import Stage
from service.api import openapi
from service.api.openapi import FILE
from service.hindcasts.choices import HindcastChoices
from service.hindcasts.formats import DOWNLOADS
from service.hindcasts.jobs import Phase


class JobStatus(BaseModel):
    id: str = Field(description="A secret: with the key, if there are keys, it opens the job.")
    state: Phase
    model: str = Field(description="The one version that every day uses.")
    stage: Stage | None = Field(None, description="Each stage passes over all the days.")
    days_done: int | None = None
    days: int | None = None
    created_at: dt.datetime
    expires_at: dt.datetime = Field(description="When all is deleted. Progress puts it off.")
    result: str | None = Field(None, description="The result's path, once the job is done.")
    missing_days: int | None = None
    dropped_rows: int | None = Field(None, description="The result's `warnings` lists them.")
    warnings: list[str] = Field(description="What holds for no one day.")
    error: str | None = Field(None, description="Why the job failed, and the cure.")


def _problems(texts: dict[int, str]) -> dict[int, Any]:
    common = {401: "The API key is missing or wrong.", 422: "A bad value."}
    return openapi.problem_responses(common | texts)


PARTS = ("observations", "stations", "areas")
_GONE = {404: "The job has expired, was cancelled, or is another key's."}

ON_SUBMIT: dict[str, Any] = {
    "responses": {
        202: {"model": JobStatus, "description": "The job is queued. `Location` is its path."},
        **_problems(
            {
                413: "Past a limit.",
                429: "The caller holds too many jobs, or is past the rate limit.",
                503: "No worker is running, or the service is full.",
            }
        ),
    },
    "openapi_extra": {
        "parameters": openapi.parameters(HindcastChoices, DOWNLOADS),
        "requestBody": {
            "description": "A long table, or an upload. May be left out with `archive`.",
            "content": {
                **openapi.upload_of(PARTS),
                "text/csv": {"schema": {"type": "string"}},
                DOWNLOADS["parquet"].media_type: {"schema": FILE},
            },
        },
    },
}
ON_A_JOB: dict[str, Any] = {"responses": {200: {"model": JobStatus}, **_problems(_GONE)}}
ON_RESULT: dict[str, Any] = {
    "response_class": Response,
    "responses": {
        200: {"content": {each.media_type: {"schema": FILE} for each in DOWNLOADS.values()}},
        **_problems(_GONE | {409: "The job is not done, or has failed."}),
    },
}
ON_CANCEL: dict[str, Any] = {"responses": _problems(_GONE)}
