"""The `nordrain` command. Each group of commands has a file, and is added here.

Each command imports what it needs when it runs, so that `--help` waits for none of it.
"""

import atexit
import gc
import os
from importlib import metadata
from typing import Annotated

import typer

from service.cli import (
    check,
    data,
    days,
    evaluate,
    experiment,
    hindcast,
    models,
    predict,
    serve,
    status,
    train,
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(serve.serve)
app.command()(serve.worker)
app.command()(status.status)
app.command()(predict.predict)
app.command()(check.check)
app.command()(hindcast.hindcast)
app.command()(predict.example)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(experiment.experiment)
app.add_typer(data.ingest, name="ingest")
app.add_typer(data.export, name="export")
app.add_typer(days.app, name="days")
app.add_typer(models.app, name="models")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"nordrain {metadata.version('nordrain')}")
        raise typer.Exit


@app.callback()
def main(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Rain gauges in, calibrated rain maps out. Settings are NORDRAIN_* variables."""
    # Before torch loads. Its threads otherwise spin so long while they wait that a call takes ten
    # times as long once another process wants a core. A short spin costs nothing on a quiet one.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    # Searching torch's many objects for garbage would take a third of a short command's time.
    atexit.register(gc.freeze)
    if context.invoked_subcommand in {"predict", "check", "days"}:
        gc.disable()
        context.call_on_close(gc.enable)
