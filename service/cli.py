"""The `nordrain` command.

Each command imports what it needs when it runs, so that `--help` waits for none of it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer

from nordrain.assets import EXAMPLE_GAUGES
from nordrain.errors import InvalidInput, NordrainError
from nordrain.files import write_atomically
from nordrain.formats import FORMATS, Format

SUFFIXES = {suffix: format for format in FORMATS.values() for suffix in format.suffixes}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"nordrain {metadata.version('nordrain')}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Rain gauges in, calibrated rain maps out. Settings are NORDRAIN_* variables."""


@app.command()
def serve(
    host: Annotated[
        str | None, typer.Option(help="Where to listen.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[int | None, typer.Option(help="The port.", show_default="8000")] = None,
) -> None:
    """Serve the HTTP API, with its documentation at /docs."""
    from service.settings import load_settings

    with _errors_as_messages():
        settings = load_settings(host=host, port=port)
        typer.echo("Loading the model...", err=True)
        from service.api import app as api

        api.serve(settings)


def _option(metavar: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=help)


@app.command()
def predict(
    context: typer.Context,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help=f"Ends in {', '.join(SUFFIXES)}."),
    ],
    gauges: Annotated[
        Path | None, typer.Argument(help="A day's readings: lat, lon, precipitation_mm.")
    ] = None,
    points: Annotated[
        Path | None, _option("FILE", "Answer at these places, not on a grid.")
    ] = None,
    background: Annotated[Path | None, _option("FILE", "A weather model's amounts.")] = None,
    bbox: Annotated[
        str | None, _option("W,S,E,N", "In degrees, or 'nordic'. By default, near the gauges.")
    ] = None,
    resolution_km: Annotated[str | None, _option("KM", "Cell size: 1, or what JSON needs.")] = None,
    mask: Annotated[
        bool | None, typer.Option(help="Leave out the open sea.", show_default="mask")
    ] = None,
    date: Annotated[str | None, _option("YYYY-MM-DD", "The day, by its end at 06 UTC.")] = None,
    quantiles: Annotated[list[str] | None, _option("LIST", "Such as 0.05,0.5,0.95.")] = None,
    thresholds_mm: Annotated[list[str] | None, _option("LIST", "Such as 1,10.")] = None,
    members: Annotated[str | None, _option("N", "How many plausible rain fields.")] = None,
    seed: Annotated[str | None, _option("N", "The same seed gives the same members.")] = None,
    fields: Annotated[list[str] | None, _option("LIST", "What to write. By default, all.")] = None,
    on_invalid: Annotated[str | None, _option("raise|drop", "What a bad row does.")] = None,
) -> None:
    """Turn a gauge file into a map, or into values at points."""
    from service.choices import Choices, GridChoices, read_text
    from service.prediction import Tables, load_downscaler, plan_grid, plan_points
    from service.settings import load_settings

    # The options have the names that they have in a query, and are read by the same code.
    pairs = [
        (name, str(text))
        for name in GridChoices.model_fields
        if (given := context.params[name]) is not None
        for text in (given if isinstance(given, list | tuple) else [given])
    ]
    with _errors_as_messages():
        settings, format = load_settings(), _format_of(output)
        tables = Tables(gauges, background, points)
        if points is None:
            plan = plan_grid(tables, read_text(GridChoices, pairs), format, settings)
        elif of_grids := [name for name, _ in pairs if name not in Choices.model_fields]:
            raise InvalidInput(f"{of_grids[0]} is for grids. Leave out either it or --points.")
        else:
            plan = plan_points(tables, read_text(Choices, pairs), format, settings)
        answer = plan.run(load_downscaler(settings))
        _write(output, answer.content)
    for warning in answer.warnings:
        typer.echo(f"Warning: {warning}", err=True)


@app.command()
def train(
    config: Annotated[
        str, typer.Argument(help="A TOML file, or a shipped config's name.")
    ] = "simulation",
    out: Annotated[Path | None, _option("DIR", "The run's folder. A run in it is resumed.")] = None,
    steps: Annotated[int | None, _option("N", "Stop after this many steps.")] = None,
    minutes: Annotated[float | None, _option("M", "Stop after this long.")] = None,
    device: Annotated[str | None, _option("cpu|cuda", "By default a GPU, if there is one.")] = None,
) -> None:
    """Train a model, and print the path of its weights."""
    from trainer import config as configs
    from trainer import loop

    with _errors_as_messages():
        chosen = configs.load_config(config, out=out, steps=steps, minutes=minutes, device=device)
        typer.echo(loop.train(chosen))


@app.command()
def example() -> None:
    """Print a gauge file of simulated readings, to try things on."""
    typer.echo(EXAMPLE_GAUGES.read_bytes(), nl=False)


@contextmanager
def _errors_as_messages() -> Iterator[None]:
    try:
        yield
    except (NordrainError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


def _format_of(output: Path) -> Format:
    if output.suffix.lower() not in SUFFIXES:
        raise InvalidInput(f"{output} has no known suffix. End it in {', '.join(SUFFIXES)}.")
    if not output.parent.is_dir():
        raise InvalidInput(f"The folder {output.parent} does not exist. Make it first.")
    return SUFFIXES[output.suffix.lower()]


def _write(path: Path, content: bytes) -> None:
    try:
        write_atomically(path, content)
    except OSError as error:
        raise NordrainError(f"Cannot write {path}: {error.strerror}.") from None
