"""From a caller's files and choices to what the library's `hindcast` takes."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ingest.readings import ReadingStore, gauge_days
from nordrain.errors import InvalidInput, invalid
from nordrain.hindcast import Catchments, Day, Maps, Record, read_record
from nordrain.hindcast.long_tables import MAX_ROWS
from nordrain.hindcast.products import Product
from nordrain.hindcast.spans import check_order, choose_span
from nordrain.options import AREA_MEMBERS, AreaOptions, Options
from nordrain.products.areas import read_areas
from nordrain.providers.days import Span
from service.hindcasts.choices import OF_CATCHMENTS, OF_MAPS, HindcastChoices
from service.settings import Settings


@dataclass(frozen=True)
class Inputs:
    observations: Sequence[Path | tuple[str, bytes]] = ()
    stations: Path | bytes | None = None
    areas: Path | bytes | None = None


@dataclass(frozen=True)
class _Archive:
    store: ReadingStore
    span: Span
    warnings: tuple[str, ...] = ()

    def day(self, date: dt.date) -> Day:
        return Day(date, self.store.read(date).gauges()) if date in self.store else Day(date)


def plan_product(inputs: Inputs, choices: HindcastChoices, settings: Settings) -> Product:
    """Check all that can be checked without reading the gauges."""
    given = choices.model_fields_set
    check_order(choices.start, choices.end)
    has_files = inputs.observations or inputs.stations is not None
    if choices.archive and (has_files or given & {"dates_name", "with_background"}):
        raise invalid("archive", "takes no files, nor their options. Leave out one or the other.")
    if not choices.archive and not inputs.observations:
        raise invalid("observations", "is missing. Give files of many days, or ask for archive.")
    if inputs.areas is None and (misplaced := given.intersection(OF_CATCHMENTS)):
        raise invalid(min(misplaced), "is for catchments. Give areas too, or leave it out.")
    if inputs.areas is not None and (misplaced := given.intersection(OF_MAPS)):
        raise invalid(min(misplaced), "is for maps. Leave out either it or the areas.")

    asked = choices.model_dump(include=set(Options.__dataclass_fields__), exclude_none=True)
    product: Product
    if inputs.areas is None:
        product = Maps(choices.bbox, choices.resolution_km, choices.mask, Options(**asked))
    else:
        asked.setdefault("members", AREA_MEMBERS)
        areas = read_areas(inputs.areas, id_property=choices.id_property, limits=settings.limits)
        product = Catchments(areas, choices.sum_days, AreaOptions(**asked))
    product.admit(settings.limits)
    return product


def open_record(
    inputs: Inputs, choices: HindcastChoices, settings: Settings, max_rows: int = MAX_ROWS
) -> Record:
    if choices.archive:
        store = gauge_days(settings.data_dir)
        if not (dates := store.dates()):
            raise InvalidInput("The archive has no gauges yet. `nordrain ingest gauges` fills it.")
        return _Archive(store, choose_span(dates, choices.start, choices.end))
    return read_record(
        *inputs.observations,
        stations=inputs.stations,
        dates_name=choices.dates_name,
        start=choices.start,
        end=choices.end,
        with_background=choices.with_background,
        max_rows=max_rows,
    )
