"""What a caller chooses for a hindcast. The names are those of `predict` wherever it has them."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from nordrain.options import AREA_MEMBERS
from service.choices import AreaChoices, Box, GridChoices
from service.setting_types import Date

OF_MAPS = ("bbox", "resolution_km", "mask")
OF_CATCHMENTS = ("id_property", "sum_days")


def _as_for_one_day(name: str) -> Any:
    return (AreaChoices.model_fields | GridChoices.model_fields)[name]


class HindcastChoices(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    start: Date | None = Field(None, description="The first day, named by its end at 06 UTC.")
    end: Date | None = Field(None, description="The last day. By default, the input's.")
    archive: bool = Field(False, description="Use the archive's public gauges, and no file.")
    dates_name: Literal["end", "start"] = Field(
        "end", description="Whether a table's dates are those on which its days end, or start."
    )
    with_background: bool = Field(False, description="Use the table's column `background_mm`.")

    bbox: Box | Literal["nordic"] | None = _as_for_one_day("bbox")
    resolution_km: float = Field(1, description="Cell size.")
    mask: bool = _as_for_one_day("mask")

    id_property: str | None = _as_for_one_day("id_property")
    sum_days: list[int] = Field(
        [], fail_fast=True, description="For areas: also give the sums over this many days."
    )

    quantiles: list[float] = _as_for_one_day("quantiles")
    thresholds_mm: list[float] = _as_for_one_day("thresholds_mm")
    members: int | None = Field(
        None, description=f"How many members. By default 0 for maps and {AREA_MEMBERS} for areas."
    )
    seed: int = _as_for_one_day("seed")
    fields: list[str] | None = Field(
        None, fail_fast=True, description="What to write, as for one day. By default, all."
    )
    model: str | None = _as_for_one_day("model")
