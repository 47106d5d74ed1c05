"""OpenAPI for the calls, whose queries and bodies are parsed by us and not by FastAPI."""

from collections.abc import Collection, Mapping
from typing import Any

from pydantic import BaseModel

from nordrain.formats import Format
from service.api import examples, problems
from service.api.calls import Call

FILE = {"type": "string", "format": "binary"}
_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_PROBLEMS = {
    401: "The API key is missing or wrong.",
    404: "The day is not stored.",
    406: "No format on offer is acceptable.",
    413: "Past a limit. `detail` names the limit and a request that fits.",
    422: "A bad value, or a place that a stored map does not cover. `errors` names each.",
    429: "Past the rate limit. Try again after `Retry-After` seconds.",
    503: "The service is full, or cannot read the day. Try again after `Retry-After` seconds.",
}
_BODY_PROBLEMS = {408: "The body took too long to arrive.", 415: "The body is compressed."}


def describe(call: Call) -> dict[str, Any]:
    """Return the arguments that document a POST."""
    return {
        "responses": _responses(call.answer, call.formats) | problem_responses(_BODY_PROBLEMS),
        "openapi_extra": {
            "parameters": parameters(call.query, call.formats),
            "requestBody": {
                "description": "May be empty if the query names a stored `day`.",
                "content": _contents(call),
            },
        },
    }


def get_route(
    path: str, query: type[BaseModel], answer: type[BaseModel] | None, formats: Mapping[str, Format]
) -> dict[str, Any]:
    """Return the arguments that place and document a GET. `answer` is the shape of its JSON."""
    unchanged = {304: {"description": "The answer is still the one named in `If-None-Match`."}}
    return {
        "path": path,
        "responses": _responses(answer, formats) | unchanged,
        "openapi_extra": {"parameters": parameters(query, formats, path)},
    }


def problem_responses(texts: Mapping[int, str]) -> dict[int, Any]:
    content = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {code: {"description": text, "content": content} for code, text in texts.items()}


def add_problem_schema(document: dict[str, Any]) -> None:
    """FastAPI lists only the models of `application/json` answers."""
    schema = problems.Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    document["components"]["schemas"] |= {**schema.pop("$defs"), "Problem": schema}


def parameters(
    query: type[BaseModel], formats: Collection[str], path: str = ""
) -> list[dict[str, Any]]:
    f = {"type": "string", "enum": list(formats), "description": "The format. Overrides `Accept`."}
    model = query.model_json_schema()
    # Swagger UI would send a default, and so clash with the same choice in a JSON body.
    return [
        {
            "name": name,
            "in": "path" if f"{{{name}}}" in path else "query",
            "required": name in model.get("required", ()),
            "explode": False,
            "description": schema["description"],
            "schema": {key: schema[key] for key in schema if key not in ("default", "description")},
        }
        for name, schema in (({"f": f} if len(formats) > 1 else {}) | model["properties"]).items()
    ]


def upload_of(tables: Collection[str]) -> dict[str, Any]:
    parts = dict.fromkeys(tables, FILE) | {"observations": {"type": "array", "items": FILE}}
    return {"multipart/form-data": {"schema": {"type": "object", "properties": parts}}}


def _responses(answer: type[BaseModel] | None, formats: Mapping[str, Format]) -> dict[int, Any]:
    files = {f.media_type: {"schema": FILE} for f in formats.values() if f.name != "json"}
    success = {200: {"model": answer, "description": "The answer.", "content": files}}
    return success | problem_responses(_PROBLEMS)


def _contents(call: Call) -> dict[str, Any]:
    contents: dict[str, Any] = {
        "application/json": {
            "schema": call.body.model_json_schema(),
            "examples": {summary: {"value": value} for summary, value in call.examples.items()},
        },
        **upload_of(call.tables),
    }
    if call.places == "areas":
        return contents | {"application/geo+json": {"schema": {"type": "object"}}}
    table: dict[str, Any] = {"schema": {"type": "string"}}
    if call.places is None:  # only then is a gauge file alone a whole request
        table["examples"] = {"A gauge file": {"value": examples.GAUGE_FILE}}
    return contents | {"text/csv": table, _WORKBOOK: {"schema": FILE}}
