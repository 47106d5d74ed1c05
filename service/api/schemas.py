"""The shapes of requests and answers.

Request models check the envelope. The models of rows and answers only describe: rows go to
`nordrain.gauges` as they came, and `nordrain.formats` writes the answers.
"""

import datetime
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AllowInfNan, BaseModel, ConfigDict, Field, WithJsonSchema, create_model

from nordrain import fields
from nordrain.errors import invalid
from service.choices import AreaChoices, Choices, GridChoices
from service.models import Source


class _Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Place(_Closed):
    lat: float = Field(description="Degrees north.")
    lon: float = Field(description="Degrees east.")


class Point(_Place):
    id: str | int | None = None
    elevation_m: float | None = Field(None, description="By default, the terrain's height.")


class BackgroundPoint(_Place):
    precipitation_mm: float | None = Field(description="The day's amount. `null` is missing.")


class Observation(Point, BackgroundPoint):
    date: datetime.date | None = None


def _rows(model: type[BaseModel]) -> WithJsonSchema:
    return WithJsonSchema({"type": "array", "items": model.model_json_schema()})


class _Context(BaseModel):
    observations: Annotated[list[Any], _rows(Observation)] | None = Field(
        None, description="One day's readings. Needed unless there is a `day` or a `background`."
    )
    background: Annotated[list[Any], _rows(BackgroundPoint)] | None = Field(
        None, description="A weather model's amounts for the same day, at scattered points."
    )


class GridBody(GridChoices, _Context):
    pass


class PointsBody(Choices, _Context):
    points: Annotated[list[Any], _rows(Point)] | None = Field(
        None, description="Where to answer. Needed unless `lat` and `lon` are in the query."
    )


_GEOJSON = WithJsonSchema({"type": ["object", "array"]})


class AreasBody(AreaChoices, _Context):
    areas: Annotated[dict[str, Any] | list[Any], _GEOJSON] | None = Field(
        None, description="A GeoJSON FeatureCollection of polygons, or a feature, or a geometry."
    )


class CheckBody(Choices, _Context):
    pass


Column = list[Annotated[float, AllowInfNan()]]


class PointsQuery(Choices):
    lat: Column = Field([], description="The points' latitudes, if the body has no points.")
    lon: Column = Field([], description="Their longitudes.")
    elevation_m: Column = Field([], description="Their heights, if known.")

    def points(self) -> list[dict[str, Any]]:
        columns = {"lat": self.lat, "lon": self.lon}
        if self.elevation_m:
            columns["elevation_m"] = self.elevation_m
        for name, column in columns.items():
            if len(column) != len(self.lat):
                counts = f"has {len(column)} values and lat has {len(self.lat)}"
                raise invalid(name, f"{counts}. Give one of each for every point.")
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _with_fields(
    name: str,
    base: type[BaseModel],
    layer: Any,
    offered: Mapping[str, fields.Field] = fields.FIELDS,
) -> type[BaseModel]:
    """Add every field of an answer, given the type of one layer."""
    definitions: dict[str, Any] = {
        key: (
            list[layer] if field.layer else layer,
            Field(default_factory=list, description=f"{field.long_name} [{field.units}]."),
        )
        for key, field in offered.items()
    }
    return create_model(name, __base__=base, **definitions)


class _Answer(_Closed):
    model: str = Field(description="The version of the model.")
    quantity: str
    period_start: datetime.datetime | None = Field(None, description="When the day is known.")
    period_end: datetime.datetime | None = None
    seed: int
    credits: list[str] = Field(description="The sources of the data that the answer rests on.")
    warnings: list[str] = Field(description="What was dropped, merged, assumed or coarsened.")
    quantiles: list[float] = Field([], description="The levels of `quantiles_mm`.")
    thresholds_mm: list[float] = Field([], description="The thresholds of `exceedance`.")


class _GridFrame(_Answer):
    """Fields are `[y][x]` and lists of fields `[k][y][x]`, with `null` where masked."""

    crs: Literal["EPSG:3035"]
    resolution_km: float
    x: list[float] = Field(description="Cell centres in metres, west first.")
    y: list[float] = Field(description="Cell centres in metres, north first.")


class _Area(_Closed):
    id: str | int | None = None
    area_km2: float


class _Verdict(_Closed):
    """The fields are what the other gauges predict there."""

    id: str | int | None = None
    lat: float | None
    lon: float | None
    precipitation_mm: float | None = Field(description="The reading, unless it was left out.")
    verdict: Literal["ok", "suspect", "untestable"]
    reason: str = Field(description="In words. Empty if the reading is ok.")


def _of_rows(name: str, key: str, row: Any) -> type[BaseModel]:
    rows: dict[str, Any] = {key: (list[row], Field(description="In the order given."))}
    return create_model(name, __base__=_Answer, **rows)


GridAnswer = _with_fields("GridAnswer", _GridFrame, list[list[float | None]])
PointAnswer = _with_fields("PointAnswer", Point, float | None)
PointsAnswer = _of_rows("PointsAnswer", "points", PointAnswer)
AreaAnswer = _with_fields("AreaAnswer", _Area, float | None, fields.AREA_FIELDS)
AreasAnswer = _of_rows("AreasAnswer", "areas", AreaAnswer)
GaugeVerdict = _with_fields("GaugeVerdict", _Verdict, float | None)
CheckAnswer = _of_rows("CheckAnswer", "observations", GaugeVerdict)


class Health(BaseModel):
    status: Literal["alive"] = "alive"


class Readiness(BaseModel):
    status: Literal["ready", "degraded"] = Field(description="Predictions work in both.")
    model: str = Field(description="The version of the model in use.")
    model_source: Source
    redis: Literal["off", "up", "down"]
    latest_day: datetime.date | None = Field(description="The worker's newest map, if any.")
    data_age_hours: float | None = Field(description="Since that day ended.")
    warnings: list[str] = Field(description="Why the service is degraded.")
