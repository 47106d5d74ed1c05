"""How large an answer may be, whether the model makes it or a stored day."""

from collections.abc import Iterator
from contextlib import suppress

from nordrain.errors import TooLarge
from nordrain.formats import Format
from nordrain.options import Options
from service.prediction.targets import OnGrid, Target
from service.settings import Settings


def values_per_place(options: Options, format: Format) -> int:
    return options.layer_count + format.values_per_row


def fit_to_text(
    target: OnGrid, asked_km: float | None, format: Format, settings: Settings
) -> tuple[OnGrid, tuple[str, ...]]:
    """Coarsen a large grid for a text format, with a warning, unless a resolution was asked for."""
    max_cells, finest_km = settings.default_json_cells, target.grid.resolution_km
    if not format.is_text or asked_km is not None or len(target) <= max_cells:
        return target, ()
    target = target.coarsened(max_cells)
    warning = (
        f"Coarsened to {target.grid.resolution_km} km, to keep {format.name} within {max_cells:,} "
        f"cells. For {finest_km} km, ask for netcdf, geotiff, a smaller bbox, or "
        f"resolution_km={finest_km}."
    )
    return target, (warning,)


def admit(target: Target, options: Options, format: Format, settings: Settings) -> None:
    """Apply the library's limits now, so that a refusal need not wait its turn for the model."""
    settings.limits.admit_members(options)  # first, since no coarser grid would cure it
    each, limit = values_per_place(options, format), settings.max_json_values
    if format.is_text and len(target) * each > limit:
        cures = ", ".join(_cures_for_text(target, options, limit // each, settings))
        raise TooLarge(
            f"{len(target) * each:,} values ({each:,} at each place) are too many for "
            f"{format.name}: the limit for text (max_json_values) is {limit:,}. Ask for {cures}."
        )
    target.admit(settings.limits, options)


def _cures_for_text(
    target: Target, options: Options, max_places: int, settings: Settings
) -> Iterator[str]:
    with suppress(TooLarge):
        target.admit(settings.limits, options)
        yield "NetCDF (f=netcdf, or a .nc file)"
    yield from target.cures(max_places)
    yield "or fewer fields or members" if options.members else "or fewer fields"
