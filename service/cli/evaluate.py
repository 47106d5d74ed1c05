"""`nordrain evaluate`."""

import datetime as dt
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from nordrain.errors import InvalidInput
from service.cli.common import check_output, errors_as_messages, option, write_output

if TYPE_CHECKING:
    from trainer.evaluation.days import Source

MAX_WARNINGS_SHOWN = 5


def _day(help: str) -> typer.models.OptionInfo:
    return typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=help)


def evaluate(
    gauges: Annotated[
        Path | None,
        typer.Argument(help="Many days, as CSV, Parquet or a folder. By default, the archive."),
    ] = None,
    output: Annotated[
        list[Path] | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A report: .html or .json. Repeatable."
        ),
    ] = None,
    start: Annotated[dt.datetime | None, _day("The first day to score.")] = None,
    end: Annotated[dt.datetime | None, _day("The last day to score.")] = None,
    days: Annotated[
        int, typer.Option(metavar="N", min=1, help="Score at most this many, evenly spaced.")
    ] = 100,
    background: Annotated[
        bool, typer.Option("--background", help="Use the table's background_mm.")
    ] = False,
    on_invalid: Annotated[
        Literal["raise", "drop"], option("raise|drop", "What a bad row does.")
    ] = "raise",
    model: Annotated[str | None, option("VERSION", "By default, the current one.")] = None,
) -> None:
    """Score the model at held-out gauges, beside kriging and inverse distance."""
    from service.models import Models
    from service.settings import load_settings
    from trainer.evaluation import run, tables
    from trainer.evaluation.days import archive_source, table_source
    from trainer.evaluation.reports import WRITERS

    with errors_as_messages():
        settings = load_settings()
        for path in output or []:
            check_output(path, WRITERS, [gauges])
        if gauges is not None:
            source = table_source(gauges, background=background, on_invalid=on_invalid)
        elif background:
            raise InvalidInput("The archive holds no background. Give a table with background_mm.")
        else:
            source = archive_source(settings.data_dir)
        source = _between(source, start or dt.datetime.min, end or dt.datetime.max).spread(days)
        downscaler = Models.load(settings).get(model)
        with typer.progressbar(
            length=len(source.dates), file=sys.stderr, hidden=not sys.stderr.isatty()
        ) as bar:
            evaluation = run.evaluate(downscaler, source, lambda: bar.update(1))
        typer.echo(tables.as_text(evaluation))
        _warn(evaluation.warnings)
        for path in output or []:
            write_output(path, WRITERS[path.suffix.lower()](evaluation))


def _between(source: "Source", start: dt.datetime, end: dt.datetime) -> "Source":
    if not source.dates:
        raise InvalidInput(
            f"There are no gauge days in {source.name}. "
            "Give a table that has some, or run `nordrain ingest gauges`."
        )
    chosen = source.where(lambda date: start.date() <= date <= end.date())
    if not chosen.dates:
        raise InvalidInput(
            f"No day lies between --start and --end: {source.name} runs from {source.dates[0]} "
            f"to {source.dates[-1]}."
        )
    return chosen


def _warn(lines: list[str]) -> None:
    for line in lines[:MAX_WARNINGS_SHOWN]:
        typer.echo(f"Warning: {line}", err=True)
    if (more := len(lines) - MAX_WARNINGS_SHOWN) > 0:
        typer.echo(f"Warning: {more:,} more, which a .json report lists.", err=True)
