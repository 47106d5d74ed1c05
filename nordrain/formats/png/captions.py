"""The words on a map."""

from datetime import datetime

import xarray as xr

from nordrain.geography import outlines
from nordrain.geography.projection import Floats


def title(grid: xr.Dataset) -> str:
    if "period_end" not in grid.attrs:
        return "Precipitation in 24 hours, undated"
    start, end = (datetime.fromisoformat(grid.attrs[key]) for key in ("period_start", "period_end"))
    return f"Precipitation, {_moment(start)} to {_moment(end)}"


def _moment(time: datetime) -> str:
    return f"{time.day} {time:%b %Y %H} UTC"


def subtitle(grid: xr.Dataset, readings_in_view_mm: Floats) -> str:
    cells = f"Estimated on a {grid.attrs['resolution_km']:g} km grid"
    used, shown = grid.sizes["gauge"], len(readings_in_view_mm)
    if not used:
        return f"{cells} from a weather model alone, with no gauges. It fades where that ends."
    source = f"{cells} from {used:,} gauge{'s' if used > 1 else ''}"
    if shown < used:
        source += f", {shown:,} on this map" if shown else ", none on this map"
    if not shown:
        return f"{source}."
    if not readings_in_view_mm.any():
        return f"{source}. Every gauge shown was dry."
    return f"{source}. Highest reading shown: {readings_in_view_mm.max():.1f} mm."


def footnotes(grid: xr.Dataset) -> list[str]:
    about = grid.attrs
    model = f"nordrain, model {about['model']}."
    if count := len(about["warnings"]):
        model += f" Warnings: {count:,}, listed in the JSON and NetCDF forms of this answer."
    credits = (credit.rstrip(".") + "." for credit in [*about["credits"], outlines.CREDIT])
    return [about["quantity"], model, " ".join(credits)]
