"""`nordrain predict`, and a file to try it on."""

from pathlib import Path
from typing import Annotated

import typer

from nordrain.assets import EXAMPLE_GAUGES
from nordrain.errors import InvalidInput
from nordrain.formats import FORMATS
from service.cli.common import check_output, errors_as_messages, option, write_output

SUFFIXES = {suffix: format for format in FORMATS.values() for suffix in format.suffixes}


def predict(
    context: typer.Context,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help=f"Ends in {', '.join(SUFFIXES)}."),
    ],
    gauges: Annotated[
        Path | None, typer.Argument(help="A day's readings: lat, lon, precipitation_mm.")
    ] = None,
    points: Annotated[Path | None, option("FILE", "Answer at these places, not on a grid.")] = None,
    background: Annotated[Path | None, option("FILE", "A weather model's CSV or NetCDF.")] = None,
    bbox: Annotated[
        str | None, option("W,S,E,N", "In degrees, or 'nordic'. By default, near the gauges.")
    ] = None,
    resolution_km: Annotated[str | None, option("KM", "Cell size: 1, or what JSON needs.")] = None,
    mask: Annotated[
        bool | None, typer.Option(help="Leave out the open sea.", show_default="mask")
    ] = None,
    date: Annotated[str | None, option("YYYY-MM-DD", "The day, by its end at 06 UTC.")] = None,
    quantiles: Annotated[list[str] | None, option("LIST", "Such as 0.05,0.5,0.95.")] = None,
    thresholds_mm: Annotated[list[str] | None, option("LIST", "Such as 1,10.")] = None,
    members: Annotated[str | None, option("N", "How many plausible rain fields.")] = None,
    seed: Annotated[str | None, option("N", "The same seed gives the same members.")] = None,
    fields: Annotated[list[str] | None, option("LIST", "What to write. By default, all.")] = None,
    on_invalid: Annotated[str | None, option("raise|drop", "What a bad row does.")] = None,
    model: Annotated[str | None, option("VERSION", "By default, the current one.")] = None,
) -> None:
    """Turn a gauge file into a map, or into values at points."""
    from service.choices import Choices, GridChoices, read_text
    from service.prediction import Tables, plan_grid, plan_points
    from service.settings import load_settings

    # The options have the names that they have in a query, and are read by the same code.
    pairs = [
        (name, str(text))
        for name in GridChoices.model_fields
        if (given := context.params[name]) is not None
        for text in (given if isinstance(given, list | tuple) else [given])
    ]
    with errors_as_messages():
        settings = load_settings()
        check_output(output, SUFFIXES, [gauges, background, points, settings.terrain_path])
        format = SUFFIXES[output.suffix.lower()]
        tables = Tables(gauges, background, points)
        if points is None:
            plan = plan_grid(tables, read_text(GridChoices, pairs), format, settings)
        elif of_grids := [name for name, _ in pairs if name not in Choices.model_fields]:
            raise InvalidInput(f"{of_grids[0]} is for grids. Leave out either it or --points.")
        else:
            plan = plan_points(tables, read_text(Choices, pairs), format, settings)
        from service.models import Models  # after planning, so that bad input fails at once

        answer = plan.run(Models.load(settings).get(plan.choices.model))
        write_output(output, answer.content)
    for warning in answer.warnings:
        typer.echo(f"Warning: {warning}", err=True)


def example() -> None:
    """Print a gauge file of simulated readings, to try things on."""
    typer.echo(EXAMPLE_GAUGES.read_bytes(), nl=False)
