"""What a caller chooses besides the tables, and how to read those choices from text.

These models check names and types. Ranges, and everything about rows, are the library's to check.
"""

import datetime as dt
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from nordrain.errors import Fault, InvalidInput, invalid
from nordrain.fields import AREA_FIELDS, FIELDS
from nordrain.options import AREA_MEMBERS
from service.setting_types import Date

MAX_FAULTS = 20
_LISTS = {"quantiles", "thresholds_mm", "fields", "bbox", "lat", "lon", "elevation_m", "sum_days"}
# Where one sentence serves better than pydantic's several.
_CURES = {
    "areas": "Give a GeoJSON FeatureCollection, Feature or polygon",
    "bbox": 'Give four numbers (west, south, east, north, in degrees) or "nordic"',
    "date": "Give a day as YYYY-MM-DD",
}


def _day(given: object) -> object:
    with suppress(ValueError):
        return given if given == "latest" else dt.date.fromisoformat(str(given))
    raise ValueError('Give a day as YYYY-MM-DD, or "latest"')


def _fields(offered: Iterable[str]) -> Any:
    description = f"What comes back, of {', '.join(offered)}. By default, all that apply."
    return Field(None, fail_fast=True, description=description)


Day = Annotated[dt.date | Literal["latest"], BeforeValidator(_day)]
# JSON has no tuples.
Box = Annotated[
    tuple[float, float, float, float],
    BeforeValidator(lambda given: tuple(given) if isinstance(given, list) else given),
]


class Choices(BaseModel):
    """The choices of every call."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    day: Day | None = Field(
        None,
        description="A stored day, by its date or `latest`. Its public gauges stand in for "
        "`observations`, or join them.",
    )
    date: Date | None = Field(
        None,
        description="The day, named by its end at 06 UTC. Picks one day from a table of several.",
    )
    quantiles: list[float] = Field(
        [], fail_fast=True, description="Levels between 0 and 1, for `quantiles_mm`."
    )
    thresholds_mm: list[float] = Field([], fail_fast=True, description="Amounts for `exceedance`.")
    members: int = Field(0, description="How many plausible rain fields `members_mm` holds.")
    seed: int = Field(0, description="The same seed gives the same members.")
    fields: list[str] | None = _fields(FIELDS)
    on_invalid: Literal["raise", "drop"] = Field(
        "raise", description="Refuse a bad row, or drop it and list it in `warnings`."
    )
    model: str | None = Field(
        None,
        max_length=200,
        description="A version, as answers name it, or `shipped`. By default, the current one.",
    )


class GridChoices(Choices):
    bbox: Box | Literal["nordic"] | None = Field(
        None,
        description="West, south, east, north in degrees, or `nordic` for NGCD's whole grid. "
        "By default, the gauges plus 50 km.",
    )
    resolution_km: float | None = Field(
        None, description="Cell size. By default 1, or as much coarser as text needs."
    )
    mask: bool = Field(True, description="Leave out cells more than 5 km from land.")


class AreaChoices(Choices):
    members: int = Field(
        AREA_MEMBERS, description="How many plausible rain fields stand behind the distribution."
    )
    fields: list[str] | None = _fields(AREA_FIELDS)
    id_property: str | None = Field(
        None,
        max_length=200,
        description="The property that names an area. By default, the feature's own `id`, or "
        "else its property `id` or `name`.",
    )


Model = TypeVar("Model", bound=BaseModel)


def read_text(model: type[Model], pairs: Iterable[tuple[str, str]]) -> Model:
    """Fill a model from names and texts, as a query or a command line gives them.

    A list is written with commas, by repeating its name, or both.
    """
    values: dict[str, Any] = {}
    for name, text in pairs:
        if name in _LISTS and (name, text) != ("bbox", "nordic") and values.get(name) != "nordic":
            values.setdefault(name, []).extend(item.strip() for item in text.split(",") if text)
        elif name in values:
            raise invalid(name, "is given twice. Give it once.")
        else:
            values[name] = text
    with explained(model):
        return model.model_validate(values)


@contextmanager
def explained(model: type[BaseModel]) -> Iterator[None]:
    """Turn pydantic's errors about a model into the library's."""
    try:
        yield
    except ValidationError as error:
        details = error.errors(include_url=False, include_input=False)[:MAX_FAULTS]
        faults = list(dict.fromkeys(_fault(model, detail) for detail in details))
        raise InvalidInput(" ".join(fault.message for fault in faults), faults) from None


def _fault(model: type[BaseModel], detail: ErrorDetails) -> Fault:
    field, *inside = str(detail["loc"][0])[:80], *detail["loc"][1:]
    if detail["type"] == "extra_forbidden":
        close = get_close_matches(field, model.model_fields, n=1)
        cure = f"Did you mean {close[0]}?" if close else f"Use {', '.join(model.model_fields)}."
        return Fault(f"Unknown field {field!r}. {cure}", field)
    if field in _CURES:
        return Fault(f"{field}: {_CURES[field]}.", field)
    place = f"{field}[{inside[0]}]" if inside else field
    return Fault(f"{place}: {detail['msg'].removeprefix('Value error, ')}.", field)
