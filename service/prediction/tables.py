"""A call's tables as they came, and how each is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from nordrain.errors import InvalidInput, invalid
from nordrain.gauges import Background, Gauges, Points, read_background, read_points
from nordrain.gauges.joining import join_gauges
from nordrain.geography.projection import Floats
from nordrain.limits import Limits
from nordrain.products.areas import Areas, read_areas
from nordrain.providers.collecting import Source
from nordrain.providers.downloads import read_downloads
from service.choices import Choices
from service.settings import Settings

Rows = list[Any]
File = bytes | Path
"""A file's contents or its path. Text from a request is never either."""

Checked = TypeVar("Checked", Background, Points)


@dataclass(frozen=True)
class GaugeFiles:
    """Plain tables and the providers' downloads, in any mixture."""

    sources: Sequence[Source]


@dataclass(frozen=True)
class Evidence:
    """What is known of the day. At least one of the two holds something."""

    gauges: Gauges | None
    background: Background | None

    @property
    def xy_km(self) -> Floats:
        return next(table.xy_km for table in (self.gauges, self.background) if table)


@dataclass(frozen=True)
class Tables:
    observations: Rows | GaugeFiles | None = None
    stations: File | None = None
    background: Rows | File | None = None
    points: Rows | File | None = None
    areas: dict[str, Any] | Rows | File | None = None

    def read_evidence(self, choices: Choices, settings: Settings) -> Evidence:
        if self.observations is None and self.background is None and choices.day is None:
            cure = "Give gauge readings, a background, or the name of a stored day."
            raise invalid("observations", f"is missing. {cure}")
        gauges = self._read_gauges(choices, settings)
        if self.background is None:
            return Evidence(gauges, None)
        date = choices.date if gauges is None else gauges.date
        rules = {"date": date, "on_invalid": choices.on_invalid, "limits": settings.limits}
        return Evidence(gauges, _read(self.background, Background, read_background, **rules))

    def read_points(self, limits: Limits) -> Points:
        if self.points is None:
            cure = "Give the places to answer for, each with lat and lon."
            raise invalid("points", f"is missing. {cure}")
        return _read(self.points, Points, read_points, limits=limits)

    def read_areas(self, id_property: str | None, limits: Limits) -> Areas:
        if self.areas is None:
            cure = "Give the polygons to answer for, as GeoJSON. In an upload, name the part areas."
            raise invalid("areas", f"is missing. {cure}")
        if isinstance(self.areas, File):
            return read_areas(self.areas, id_property=id_property, limits=limits)
        return Areas.from_geojson(self.areas, id_property=id_property, limits=limits)

    def _read_gauges(self, choices: Choices, settings: Settings) -> Gauges | None:
        """The caller's rows come first, so that a check's answer keeps their numbers."""
        if self.stations is not None and not isinstance(self.observations, GaugeFiles):
            raise invalid("stations", "only places readings. Give their files too.")
        stored = _read_stored(choices, settings)
        if self.observations is None:
            return stored
        rules: dict[str, Any] = {
            "date": choices.date if stored is None else stored.date,
            "on_invalid": choices.on_invalid,
            "limits": settings.limits,
            "allow_empty": stored is not None or self.background is not None,
        }
        if isinstance(self.observations, GaugeFiles):
            own = read_downloads(self.observations.sources, stations=self.stations, **rules)
        else:
            own = Gauges.from_table(self.observations, **rules)
        if stored is None:
            return own
        parts = {"your observations": own, "the stored day": stored}
        return join_gauges(parts, limits=settings.limits)


def _read_stored(choices: Choices, settings: Settings) -> Gauges | None:
    if choices.day is None:
        return None
    from service.stored_days import StoredDays  # Zarr is slow to import

    stored = StoredDays(settings).gauges(choices.day)
    if choices.date not in (None, stored.date):
        complaint = f"is {choices.date}, but the stored day is {stored.date}."
        raise invalid("date", f"{complaint} Give day={choices.date} in place of both.")
    # Its rows have numbers of their own, which are not those of the caller's observations.
    return replace(stored, warnings=tuple(f"In the stored day: {w}" for w in stored.warnings))


def _read(
    table: Rows | File, kind: type[Checked], read_file: Callable[..., Checked], **rules: Any
) -> Checked:
    if isinstance(table, list):
        return kind.from_table(table, **rules)
    try:
        return read_file(table, **rules)
    except InvalidInput as error:
        # A line number alone would not say which of a call's files is meant.
        raise InvalidInput(f"In the {kind.__name__.lower()} file: {error}", error.faults) from None
