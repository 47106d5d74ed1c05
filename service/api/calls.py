"""What tells the POST calls apart. Parsing, answering and OpenAPI all read it from here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from nordrain.formats import Format, formats_for
from service.api import examples, schemas
from service.choices import AreaChoices, Choices, GridChoices
from service.prediction import Plan, Tables, plan_areas, plan_check, plan_grid, plan_points
from service.settings import Settings

SHARED_TABLES = ("observations", "stations", "background")


@dataclass(frozen=True)
class Call:
    plan: Callable[[Tables, Any, Format, Settings], Plan]
    formats: Mapping[str, Format]
    choices: type[Choices]
    query: type[Choices]
    body: type[Choices]
    answer: type[BaseModel]
    examples: Mapping[str, object]
    places: str | None = None
    """The table that says where to answer, if the call has one."""
    file_stem: str = "rain"

    @property
    def tables(self) -> tuple[str, ...]:
        return (*SHARED_TABLES, self.places) if self.places else SHARED_TABLES


POINTS = Call(
    plan_points,
    formats_for("point"),
    choices=Choices,
    query=schemas.PointsQuery,
    body=schemas.PointsBody,
    answer=schemas.PointsAnswer,
    examples=examples.POINTS_BODIES,
    places="points",
)
GRID = Call(
    plan_grid,
    formats_for("grid"),
    choices=GridChoices,
    query=GridChoices,
    body=schemas.GridBody,
    answer=schemas.GridAnswer,
    examples=examples.GRID_BODIES,
)
AREAS = Call(
    plan_areas,
    formats_for("area"),
    choices=AreaChoices,
    query=AreaChoices,
    body=schemas.AreasBody,
    answer=schemas.AreasAnswer,
    examples=examples.AREAS_BODIES,
    places="areas",
)
CHECK = Call(
    plan_check,
    formats_for("observation"),
    choices=Choices,
    query=Choices,
    body=schemas.CheckBody,
    answer=schemas.CheckAnswer,
    examples=examples.CHECK_BODIES,
    file_stem="check",
)
