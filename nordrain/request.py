"""A call's inputs and options, validated together."""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypedDict, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from nordrain.errors import InvalidInput
from nordrain.gauges import Background, Gauges
from nordrain.gauges.dates import as_date, bad_date
from nordrain.gauges.validation import OnInvalid
from nordrain.geography.projection import Floats
from nordrain.limits import Limits
from nordrain.options import Options

DAY_ENDS = "T06:00:00Z"
BACKGROUND_ALONE = "No gauges were used. Places that the background does not cover are guesses."
NO_GAUGES = Gauges(np.empty((0, 2)), np.empty(0), np.empty(0))
NO_BACKGROUND = Background(np.empty((0, 2)), np.empty(0))


class Choices(TypedDict, total=False):
    """The keywords that the calls of `Downscaler` share."""

    background: Background | pd.DataFrame | xr.Dataset | xr.DataArray | None
    """A weather model's amounts: a CF grid, or a table of `lat`, `lon` and `precipitation_mm`."""
    date: dt.date | str | None
    """The day that ends at 06 UTC on this date. Picks one day from a table of several."""
    on_invalid: OnInvalid
    """Whether a bad row raises an error, or is dropped and listed in the warnings."""
    quantiles: Iterable[float]
    thresholds_mm: Iterable[float]
    members: int
    seed: int
    fields: Iterable[str] | None
    """What to return, of those in `nordrain.fields`. By default, all that apply."""


@dataclass(frozen=True)
class Request:
    gauges: Gauges
    background: Background
    date: dt.date | None
    options: Options

    @classmethod
    def of(
        cls,
        gauges: Gauges | pd.DataFrame | None,
        limits: Limits,
        kind: type[Options] = Options,
        /,
        **choices: Unpack[Choices],
    ) -> Request:
        background, date = choices.pop("background", None), as_date(choices.pop("date", None))
        on_invalid = choices.pop("on_invalid", "raise")
        options = kind(**choices)  # type: ignore[misc]
        if gauges is None:
            gauges = NO_GAUGES
        elif not isinstance(gauges, Gauges):
            gauges = Gauges.from_table(
                gauges,
                date=date,
                on_invalid=on_invalid,
                limits=limits,
                allow_empty=background is not None,
            )
        if date and gauges.date and date != gauges.date:
            raise bad_date(f"date is {date}, but the gauges are from {gauges.date}.")
        date = date or gauges.date
        if background is None:
            background = NO_BACKGROUND
        elif isinstance(background, xr.Dataset | xr.DataArray):
            background = Background.from_grid(
                background, date=date, on_invalid=on_invalid, limits=limits
            )
        elif not isinstance(background, Background):
            background = Background.from_table(
                background, date=date, on_invalid=on_invalid, limits=limits
            )
        if date and background.date and date != background.date:
            raise bad_date(
                f"The day asked for is {date}, but the background is from {background.date}. "
                "Give a background of the same day."
            )
        date = date or background.date
        if date == dt.date.min:
            raise bad_date(f"date is {date}, and no day ends then.")
        if not len(gauges) and not len(background):
            raise InvalidInput("There is no usable gauge. Give observations, or a background.")
        return cls(gauges, background, date, options)

    def with_field(self, name: str) -> Request:
        options = replace(self.options, fields=(*self.options.fields, name))
        return replace(self, options=options)

    @property
    def xy_km(self) -> Floats:
        """The places that a map covers by default."""
        return self.gauges.xy_km if len(self.gauges) else self.background.xy_km

    @property
    def warnings(self) -> tuple[str, ...]:
        alone = () if len(self.gauges) else (BACKGROUND_ALONE,)
        return self.gauges.warnings + self.background.warnings + alone

    @property
    def period(self) -> dict[str, str]:
        if self.date is None:
            return {}
        start = self.date - dt.timedelta(days=1)
        return {"period_start": f"{start}{DAY_ENDS}", "period_end": f"{self.date}{DAY_ENDS}"}
