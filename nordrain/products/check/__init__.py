"""Each gauge against what the others predict. docs/check.md explains how it decides."""

from __future__ import annotations

from functools import reduce
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from nordrain.errors import InvalidInput
from nordrain.fields import PARAMETERS
from nordrain.gauges import Gauges
from nordrain.gauges.rows import LEFT_OUT
from nordrain.products.check.findings import examine
from nordrain.products.check.held_out import HeldOut
from nordrain.products.check.reasons import OK, SUSPECT, UNTESTABLE, explain
from nordrain.request import Choices, Request

if TYPE_CHECKING:
    from nordrain.downscaler import Downscaler

__all__ = ["OK", "SUSPECT", "UNTESTABLE", "check_gauges"]


def check_gauges(
    downscaler: Downscaler, gauges: Gauges | pd.DataFrame | None, **choices: Unpack[Choices]
) -> xr.Dataset:
    """Give each input row, in order along `observation`, a `verdict` and a `reason`.

    The other fields are what the other gauges predict there, without the suspects. `Choices`
    lists the keywords. Raises InvalidInput or TooLarge.
    """
    request = Request.of(gauges, downscaler.limits, **choices).with_field("nearest_gauge_km")
    if not len(request.gauges):
        raise InvalidInput("There is no usable gauge to check. Give observations.")
    rows = request.gauges.rows
    downscaler.limits.admit_points(len(rows), request.options)
    held_out = HeldOut.of(downscaler, reduce(Request.with_field, PARAMETERS, request))
    findings = examine(held_out)

    # This one answer predicts the missing readings, and holds the warnings for all the places.
    whole = held_out.everywhere(findings.trusted)
    missing = whole.drop_sel(point=findings.expected.point)
    answer = xr.concat([missing, findings.expected], "point").reindex(point=np.arange(len(rows)))

    used = rows.gauge != LEFT_OUT
    verdict, reason = np.full(len(rows), UNTESTABLE, object), rows.why_left_out.copy()
    verdict[used], reason[used] = zip(*explain(findings), strict=True)
    return (
        answer[list(request.options.fields)]
        .drop_vars("point")
        .rename_dims(point="observation")
        .assign(
            precipitation_mm=(
                "observation",
                rows.amount_mm,
                {"long_name": "The gauge's reading", "units": "mm"},
            ),
            verdict=("observation", verdict),
            reason=("observation", reason),
        )
        .assign_coords(
            id=("observation", rows.ids_as_given),
            lat=("observation", rows.lat),
            lon=("observation", rows.lon),
        )
    )
