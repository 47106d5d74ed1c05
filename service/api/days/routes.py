"""The calls under /v1/days."""

import datetime as dt
from collections.abc import Callable, Iterable
from contextlib import suppress

import pandas as pd
import xarray as xr
from fastapi import APIRouter, Request, Response

from ingest.archive import ArchiveError, NoSuchDay
from ingest.archive.days import Day, read_series, read_summary
from nordrain.errors import TooLarge
from nordrain.formats import FORMATS, Format, formats_for
from nordrain.providers.days import DAY
from nordrain.stored.day import StoredDay
from nordrain.stored.point_json import point_json
from service.api import schemas as answers
from service.api.answering import in_lane
from service.api.days import queries, replies
from service.api.days.boxes import plan_box
from service.api.days.queries import read
from service.api.days.schemas import DayDescription, DayList, ListedDay
from service.api.negotiation import choose_format
from service.api.openapi import get_route
from service.api.resources import resources_of
from service.stored_days import Edition, StoredDays

# For choosing a lane: how many of a grid's values take as long as reading this much of one day.
SUMMARY_EFFORT, SAMPLE_EFFORT = 200, 5_000

JSON = FORMATS["json"]
ONLY_JSON = {"json": JSON}
GRID_FORMATS, POINT_FORMATS = formats_for("grid"), formats_for("point")
SERIES_FORMATS, GAUGE_FORMATS = formats_for("series"), formats_for("observation")

router = APIRouter(tags=["Stored days"])


@router.get(
    **get_route("/v1/days/{day}/point", queries.PointQuery, answers.PointsAnswer, POINT_FORMATS),
    summary="A stored day at a point",
    operation_id="day_point",
)
async def point(request: Request) -> Response:
    """The distribution of the day's amount in the cell that holds the point."""
    query, format = read(queries.PointQuery, request), choose_format(request, POINT_FORMATS)
    options, (edition, summary) = query.options(format), await replies.find(request, query.day)
    # In any format, this also refuses a place that has no value.
    content = point_json(await replies.load(request, edition), query.lat, query.lon, options)
    if format is JSON:
        return replies.at_once(request, content, JSON, replies.lifetime_s(query.day, summary))
    place = {"lat": [query.lat], "lon": [query.lon]}
    return await _from_day(
        request,
        query.day,
        lambda day: day.points(pd.DataFrame(place), **query.choices(format)),
        format,
        basis=("point", place, options),
    )


@router.get(
    **get_route("/v1/days", queries.Query, DayList, ONLY_JSON),
    summary="The stored days",
    operation_id="days",
)
async def days(request: Request) -> Response:
    read(queries.Query, request)
    stored, format = resources_of(request).days, choose_format(request, ONLY_JSON)
    editions = await in_lane(request, lambda: _editions(stored, stored.maps.dates()))
    return await replies.computed(
        request,
        lambda: _list(stored, editions).model_dump_json().encode(),
        format,
        replies.MOVING_S,
        basis=("days", editions),
        effort=len(editions) * SUMMARY_EFFORT,
    )


@router.get(
    **get_route("/v1/days/series", queries.SeriesQuery, None, SERIES_FORMATS),
    summary="A point's series",
    operation_id="day_series",
)
async def series(request: Request) -> Response:
    """One place on each day from `start` to `end`. A day that is not stored is missing, not dry."""
    shared, query = resources_of(request), read(queries.SeriesQuery, request)
    format, stored = choose_format(request, SERIES_FORMATS), shared.days
    options, span = query.options(format), query.span(replies.resolve(shared, query.end))
    if len(span) > (limit := shared.settings.max_series_days):
        raise TooLarge(
            f"{span} is {len(span):,} days, and the limit (max_series_days) is {limit:,}. "
            f"Ask in parts, the first with end={span.first + (limit - 1) * DAY}."
        )
    editions = await in_lane(request, lambda: _editions(stored, span))
    response = await replies.computed(
        request,
        lambda: format.write(read_series(stored.maps, **query.series(span, format))),
        format,
        replies.MOVING_S,
        basis=("series", query.lat, query.lon, span, options, editions),
        effort=len(editions) * SAMPLE_EFFORT,
    )
    return _named(response, f"series-{span.first}-{span.last}", format)


@router.get(
    **get_route("/v1/days/{day}", queries.DayQuery, DayDescription, ONLY_JSON),
    summary="What a stored day is",
    operation_id="day",
)
async def description(request: Request) -> Response:
    query, format = read(queries.DayQuery, request), choose_format(request, ONLY_JSON)
    _, summary = await replies.find(request, query.day)
    content = DayDescription.of(summary).model_dump_json().encode()
    return replies.at_once(request, content, format, replies.lifetime_s(query.day, summary))


@router.get(
    **get_route("/v1/days/{day}/gauges", queries.DayQuery, None, GAUGE_FORMATS),
    summary="A stored day's gauges",
    operation_id="day_gauges",
)
async def gauges(request: Request) -> Response:
    """Each gauge with the check's verdict. Suspect ones went into the map too."""
    query, format = read(queries.DayQuery, request), choose_format(request, GAUGE_FORMATS)
    return await _from_day(request, query.day, StoredDay.check, format, basis=("gauges",))


@router.get(
    **get_route("/v1/days/{day}/grid", queries.GridQuery, answers.GridAnswer, GRID_FORMATS),
    summary="A stored day's map, or a box of it",
    operation_id="day_grid",
)
async def grid(request: Request) -> Response:
    query, format = read(queries.GridQuery, request), choose_format(request, GRID_FORMATS)
    _, summary = await replies.find(request, query.day)
    box = plan_box(query, summary.coverage, format, resources_of(request).settings)
    return await _from_day(
        request, query.day, box.cut, format, basis=("rain", box), effort=box.values
    )


async def _from_day(
    request: Request,
    day: Day,
    select: Callable[[StoredDay], xr.Dataset],
    format: Format,
    *,
    basis: tuple[object, ...],
    effort: float = 0,
) -> Response:
    """Reply with a dataset of one day. The first of `basis` names the file."""
    stored, (edition, summary) = resources_of(request).days, await replies.find(request, day)
    response = await replies.computed(
        request,
        lambda: format.write(select(stored.day(edition))),
        format,
        replies.lifetime_s(day, summary),
        basis=(edition, basis),
        effort=effort,
    )
    return _named(response, f"{basis[0]}-{edition.date}", format)


def _named(response: Response, stem: str, format: Format) -> Response:
    response.headers["Content-Disposition"] = f"inline; filename={stem}{format.suffixes[0]}"
    return response


def _editions(stored: StoredDays, dates: Iterable[dt.date]) -> list[Edition]:
    editions = []
    for date in dates:
        with suppress(NoSuchDay):
            editions.append(stored.edition(date))
    return editions


def _list(stored: StoredDays, editions: list[Edition]) -> DayList:
    days, warnings = [], []
    for edition in editions:
        try:
            days.append(ListedDay.of(read_summary(stored.maps, edition.date)))
        except ArchiveError:
            warnings.append(f"{edition.date} is stored, but cannot be read.")
    return DayList(latest=editions[-1].date if editions else None, days=days, warnings=warnings)
