"""What each GET takes from its path and its query, and how OpenAPI describes that."""

import datetime as dt
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from nordrain.formats import Format
from nordrain.options import Options
from nordrain.stored.tiles import LAYERS, Layer
from service.api import problems
from service.api.access import KEY_PARAMETER
from service.choices import Choices, read_text

DEFAULT_SERIES_DAYS = 30
_FIRST_YEAR = 1800
_PROBLEMS = {
    401: "The API key is missing or wrong.",
    404: "The day is not stored.",
    406: "No format on offer is acceptable.",
    413: "Past a limit. `detail` names the limit and a request that fits.",
    422: "A bad value, or a place that the stored map does not cover.",
    429: "Past the rate limit. Try again after `Retry-After` seconds.",
    503: "The service is full, or cannot read the day. Try again after `Retry-After` seconds.",
}


def _date(text: str) -> dt.date:
    with suppress(ValueError):
        if (date := dt.date.fromisoformat(text)).year >= _FIRST_YEAR:
            return date
    raise ValueError(f"give a date as YYYY-MM-DD, from {_FIRST_YEAR} on")


def _only(texts: list[str]) -> str:
    if len(texts) != 1:
        raise ValueError("give one number, with a point before its decimals")
    return texts[0]


Date = Annotated[dt.date, BeforeValidator(_date)]
Day = Annotated[
    dt.date | Literal["latest"],
    BeforeValidator(lambda text: text if text == "latest" else _date(text)),
]


class Query(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class DayQuery(Query):
    day: Day = Field(description="The date on which the day ends, at 06 UTC, or `latest`.")


class _Levels(Query):
    quantiles: list[float] = Choices.model_fields["quantiles"]  # type: ignore[assignment]
    thresholds_mm: list[float] = Choices.model_fields["thresholds_mm"]  # type: ignore[assignment]


class _Fields(_Levels):
    fields: list[str] | None = Field(
        None, description="What comes back. By default, all that apply. Members are not stored."
    )

    def choices(self, format: Format) -> dict[str, Any]:
        fields = self.fields and [*self.fields, *format.needs]
        return {"quantiles": self.quantiles, "thresholds_mm": self.thresholds_mm, "fields": fields}

    def options(self, format: Format) -> Options:
        return Options(**self.choices(format))


class _Place(_Fields):
    lat: Annotated[float, Field(ge=-90, le=90), BeforeValidator(_only)] = Field(
        description="Degrees north.", examples=[60.17]
    )
    lon: Annotated[float, Field(ge=-180, le=180), BeforeValidator(_only)] = Field(
        description="Degrees east.", examples=[24.94]
    )


class PointQuery(_Place, DayQuery):
    pass


class SeriesQuery(_Place):
    start: Date | None = Field(
        None, description=f"The first day. By default, the series has {DEFAULT_SERIES_DAYS}."
    )
    end: Date | None = Field(None, description="The last day. By default, the latest stored.")


class GridQuery(_Fields, DayQuery):
    bbox: tuple[float, float, float, float] | Literal["nordic"] | None = Field(
        None, description="West, south, east, north in degrees. By default, the whole map."
    )
    resolution_km: float | None = Field(
        None, description="Cell size. By default as stored, or as much coarser as text needs."
    )


class LayerQuery(_Levels, DayQuery):
    layer: str = Field(description="The field shown.", json_schema_extra={"enum": [*LAYERS]})

    def chosen(self) -> Layer:
        return Layer.of(self.layer, quantiles=self.quantiles, thresholds_mm=self.thresholds_mm)


class TileQuery(LayerQuery):
    z: int = Field(description="The zoom.")
    x: int = Field(description="The column, from the west.")
    y: int = Field(description="The row, from the north.")


Asked = TypeVar("Asked", bound=Query)


def read(model: type[Asked], request: Request) -> Asked:
    query = request.query_params.multi_items()
    own = [(name, text) for name, text in query if name not in ("f", KEY_PARAMETER)]
    return read_text(model, [*request.path_params.items(), *own])


def route(
    path: str, query: type[Query], answer: type[BaseModel] | None, formats: Mapping[str, Format]
) -> dict[str, Any]:
    """Return the arguments that place and document a GET. `answer` is the shape of its JSON."""
    schema = query.model_json_schema()
    f = {"type": "string", "enum": list(formats), "description": "The format. Overrides `Accept`."}
    parameters = [
        {
            "name": name,
            "in": "path" if f"{{{name}}}" in path else "query",
            "required": name in schema.get("required", ()),
            "explode": False,
            "description": about["description"],
            "schema": about,
        }
        for name, about in (schema["properties"] | ({"f": f} if len(formats) > 1 else {})).items()
    ]
    files: dict[str, Any] = {format.media_type: {} for format in formats.values()}
    problem = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        "path": path,
        "responses": {
            200: {"model": answer, "description": "The answer.", "content": files},
            304: {"description": "The answer is still the one named in `If-None-Match`."},
            **{code: {"description": text, "content": problem} for code, text in _PROBLEMS.items()},
        },
        "openapi_extra": {"parameters": parameters},
    }
