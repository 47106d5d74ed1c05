"""OpenAPI for the POST calls, whose bodies are parsed off the event loop and not by FastAPI."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from nordrain.formats import Format
from service.api import examples, problems
from service.api.calls import Call

_FILE = {"type": "string", "format": "binary"}
_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_PROBLEMS = {
    401: "The API key is missing or wrong.",
    404: "The day that `day` names is not stored.",
    406: "No format on offer is acceptable.",
    408: "The body took too long to arrive.",
    413: "Past a limit. `detail` names the limit and a request that fits.",
    415: "The body is compressed.",
    422: "A bad value. `errors` names each row and field.",
    429: "Past the rate limit. Try again after `Retry-After` seconds.",
    503: "The service is full. Try again after `Retry-After` seconds.",
}


def describe(call: Call) -> dict[str, Any]:
    """Return the arguments that document a route."""
    files = {f.media_type: {"schema": _FILE} for f in call.formats.values() if f.name != "json"}
    problem = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        "responses": {
            200: {"model": call.answer, "description": "The answer.", "content": files},
            **{code: {"description": text, "content": problem} for code, text in _PROBLEMS.items()},
        },
        "openapi_extra": {
            "parameters": _parameters(call.query, call.formats),
            "requestBody": {
                "description": "May be empty if the query names a stored `day`.",
                "content": _contents(call),
            },
        },
    }


def add_problem_schema(document: dict[str, Any]) -> None:
    """FastAPI lists only the models of `application/json` answers."""
    schema = problems.Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    document["components"]["schemas"] |= {**schema.pop("$defs"), "Problem": schema}


def _parameters(query: type[BaseModel], formats: Mapping[str, Format]) -> list[dict[str, Any]]:
    f = {"type": "string", "enum": list(formats), "description": "The format. Overrides `Accept`."}
    schemas = {"f": f} | query.model_json_schema()["properties"]
    # Swagger UI would send a default, and so clash with the same choice in a JSON body.
    return [
        {
            "name": name,
            "in": "query",
            "explode": False,
            "description": schema["description"],
            "schema": {key: schema[key] for key in schema if key not in ("default", "description")},
        }
        for name, schema in schemas.items()
    ]


def _contents(call: Call) -> dict[str, Any]:
    parts = dict.fromkeys(call.tables, _FILE) | {"observations": {"type": "array", "items": _FILE}}
    contents: dict[str, Any] = {
        "application/json": {
            "schema": call.body.model_json_schema(),
            "examples": {summary: {"value": value} for summary, value in call.examples.items()},
        },
        "multipart/form-data": {"schema": {"type": "object", "properties": parts}},
    }
    if call.places == "areas":
        return contents | {"application/geo+json": {"schema": {"type": "object"}}}
    table: dict[str, Any] = {"schema": {"type": "string"}}
    if call.places is None:  # only then is a gauge file alone a whole request
        table["examples"] = {"A gauge file": {"value": examples.GAUGE_FILE}}
    return contents | {"text/csv": table, _WORKBOOK: {"schema": _FILE}}
