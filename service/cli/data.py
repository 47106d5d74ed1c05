"""`nordrain ingest` and `nordrain export`."""

import datetime as dt
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nordrain.errors import InvalidInput, NordrainError
from service.cli.common import errors_as_messages, show_warnings

if TYPE_CHECKING:
    from service.settings import Settings

ingest = typer.Typer(no_args_is_help=True, help="Fetch gauge readings or NGCD into the archive.")
export = typer.Typer(no_args_is_help=True, help="Write days of the archive to a file.")


def _day(help: str) -> typer.models.OptionInfo:
    return typer.Option(parser=_parse_day, metavar="YYYY-MM-DD", help=help)


def _parse_day(text: str) -> dt.date:
    try:
        return dt.date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a day. Write it as YYYY-MM-DD.") from None


@ingest.command("gauges")
def ingest_gauges(
    start: Annotated[dt.date | None, _day("The first day. By default, the last.")] = None,
    end: Annotated[dt.date | None, _day("The last day. By default, the latest over.")] = None,
) -> None:
    """Fetch the gauges of SMHI, FMI, DMI and MET Norway. A day is named by its end at 06 UTC."""
    from service import sources
    from service.freshness import utc_now

    with errors_as_messages():
        settings = _settings_with_logs()
        if not sources.has_feeds(settings):
            raise NordrainError("Every feed is off. Shorten NORDRAIN_FEEDS_OFF.")
        result = sources.fetch_gauges(settings, start, end, utc_now())
        for day in result.days:
            news = "stored" if day.changed else "unchanged" if day.count else "nothing to store"
            typer.echo(f"{day.date}  {day.count:,} gauges, {day.dropped:,} dropped, {news}")
        warnings = sources.countries_left_out(settings)
        if result.not_ended:
            warnings.append(f"Left out, as not over yet: {result.not_ended}.")
        show_warnings(warnings)
        if result.failed:
            cure = "What did arrive is stored. Run again to fetch the rest."
            raise NordrainError("\n".join([*result.failed.values(), cure]))


@ingest.command("ngcd")
def ingest_ngcd(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Import these .nc files, zips or folders instead.")
    ] = None,
    start: Annotated[dt.date | None, _day("The first day.")] = None,
    end: Annotated[dt.date | None, _day("The last day.")] = None,
) -> None:
    """Fetch the missing days of NGCD from the Climate Data Store, or import files."""
    from ingest import ngcd
    from service import sources

    with errors_as_messages():
        settings = _settings_with_logs()
        if files and not (start or end):
            report = ngcd.import_ngcd(settings.data_dir, files)
        elif files or not (start and end):
            raise InvalidInput("Give either --start and --end, or files to import.")
        elif access := sources.cds_access(settings):
            method, patience = settings.ngcd_method, sources.cds_patience(settings)
            report = ngcd.ingest_ngcd(
                settings.data_dir, access, start, end, method=method, patience=patience
            )
        else:
            raise NordrainError(sources.NO_CDS_KEY)
        if not report.ok:
            raise NordrainError(f"Not everything was stored.\n{report}")
    typer.echo(report)


@export.command("ngcd")
def export_ngcd(
    start: Annotated[dt.date, _day("The first day.")],
    end: Annotated[dt.date, _day("The last day.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Ends in .nc.")],
) -> None:
    """Write NGCD days as CF-NetCDF, with the variable precipitation(time, y, x)."""
    from ingest import ngcd

    with errors_as_messages():
        if output.suffix.lower() != ".nc":
            raise InvalidInput(f"{output} would be NetCDF. End it in .nc.")
        typer.echo(ngcd.export_ngcd(_settings_with_logs().data_dir, start, end, output))


def _settings_with_logs() -> "Settings":
    from service.logs import configure_logs
    from service.settings import load_settings

    settings = load_settings()
    configure_logs(settings)
    return settings
