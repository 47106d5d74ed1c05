"""`nordrain days`: the worker's stored days, as the GETs under /v1/days give them."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from nordrain.formats import Format, Kind, formats_for
from service.cli import options
from service.cli.common import check_output, errors_as_messages, option, show_warnings, write_output

if TYPE_CHECKING:
    import xarray as xr
    from pydantic import BaseModel

    from ingest.archive import DayStore

app = typer.Typer(no_args_is_help=True, help="List the worker's stored days, or write one out.")

Day = Annotated[str, typer.Argument(help="YYYY-MM-DD, the day's end at 06 UTC, or latest.")]
Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="FILE", help="Its suffix picks the format.")
]
Query = TypeVar("Query", bound="BaseModel")


@app.command("list")
def list_days() -> None:
    """Print each stored day, oldest first."""
    from ingest.archive import ArchiveError, NoSuchDay
    from ingest.archive.days import NONE_YET, read_summary

    with errors_as_messages():
        maps = _maps()
        if not (dates := maps.dates()):
            raise NoSuchDay(NONE_YET)
    for date in dates:
        try:
            day = read_summary(maps, date)
        except ArchiveError as error:
            show_warnings([str(error)])
            continue
        gauges = f"{day.gauge_count:,} gauges, {day.suspect_count:,} suspect"
        typer.echo(f"{date}  {day.status:11}  {day.attrs['model']}  {gauges}")


@app.command()
def grid(
    context: typer.Context,
    output: Output,
    day: Day = "latest",
    bbox: Annotated[str | None, option("W,S,E,N", "In degrees. By default, the whole map.")] = None,
    resolution_km: Annotated[str | None, option("KM", "As stored, or what text needs.")] = None,
    quantiles: options.Quantiles = None,
    thresholds_mm: options.Thresholds = None,
    fields: options.Fields = None,
) -> None:
    """Write a day's map, or a box of it."""
    from ingest.archive.days import read_day
    from service.api.days.boxes import plan_box
    from service.api.days.queries import GridQuery
    from service.settings import load_settings

    with errors_as_messages():
        format, query = _format(output, "grid"), _read(GridQuery, context.params)
        stored = read_day(_maps(), query.day)
        box = plan_box(query, stored.summary.coverage, format, load_settings())
        _write(output, format, box.cut(stored))


@app.command()
def series(
    context: typer.Context,
    output: Output,
    lat: Annotated[str, option("DEGREES", "North.")],
    lon: Annotated[str, option("DEGREES", "East.")],
    start: Annotated[str | None, option("YYYY-MM-DD", "By default, 30 days are written.")] = None,
    end: Annotated[str | None, option("YYYY-MM-DD", "By default, the latest day.")] = None,
    quantiles: options.Quantiles = None,
    thresholds_mm: options.Thresholds = None,
    fields: options.Fields = None,
) -> None:
    """Write one place on each day from --start to --end."""
    from ingest.archive.days import find_date, read_series
    from service.api.days.queries import SeriesQuery

    with errors_as_messages():
        format, query, maps = _format(output, "series"), _read(SeriesQuery, context.params), _maps()
        span = query.span(find_date(maps, query.end))
        _write(output, format, read_series(maps, **query.series(span, format)))


@app.command()
def gauges(context: typer.Context, output: Output, day: Day = "latest") -> None:
    """Write a day's gauges, each with the check's verdict."""
    from ingest.archive.days import read_day
    from service.api.days.queries import DayQuery

    with errors_as_messages():
        format, query = _format(output, "observation"), _read(DayQuery, context.params)
        _write(output, format, read_day(_maps(), query.day).check())


def _maps() -> "DayStore":
    from ingest.archive import analysis_days
    from service.settings import load_settings

    return analysis_days(load_settings().data_dir)


def _read(model: type[Query], given: Mapping[str, Any]) -> Query:
    from service.choices import read_text

    return read_text(model, options.as_query(given, model.model_fields))


def _format(output: Path, kind: Kind) -> Format:
    suffixes = options.by_suffix(formats_for(kind))
    check_output(output, suffixes, inputs=())
    return suffixes[output.suffix.lower()]


def _write(output: Path, format: Format, answer: "xr.Dataset") -> None:
    show_warnings(answer.attrs["warnings"])
    write_output(output, format.write(answer))
