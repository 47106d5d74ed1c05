"""What each GET takes from its path and its query."""

import datetime as dt
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from nordrain.errors import invalid
from nordrain.formats import Format
from nordrain.options import Options
from nordrain.providers.days import DAY, Span
from nordrain.stored.tiles import LAYERS, Layer
from service.api.access import KEY_PARAMETER
from service.choices import Choices, read_text

DEFAULT_SERIES_DAYS = 30
_FIRST_YEAR = 1800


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
        if "members_mm" in (self.fields or ()):
            raise invalid("fields", "names members_mm, which is not stored. Predict from the day.")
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
    end: Day = Field("latest", description="The last day. By default, the latest stored.")

    def span(self, end: dt.date) -> Span:
        """`end` is the date that the query's own stands for."""
        if self.start is None:
            return Span(end - (DEFAULT_SERIES_DAYS - 1) * DAY, end)
        # A start after the latest day is no mistake: that day is not stored yet.
        return Span(self.start, max(self.start, end) if self.end == "latest" else end)

    def series(self, span: Span, format: Format) -> dict[str, Any]:
        """Return the keywords of `read_series`."""
        where = {"lat": self.lat, "lon": self.lon, "start": span.first, "end": span.last}
        return where | self.choices(format)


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
