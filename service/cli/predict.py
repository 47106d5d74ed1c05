"""`nordrain predict`, and a file to try it on."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nordrain.assets import EXAMPLE_GAUGES
from nordrain.errors import InvalidInput
from nordrain.formats import FORMATS
from service.cli import options
from service.cli.common import check_output, errors_as_messages, option, run_plan, write_output

SUFFIXES = options.by_suffix(FORMATS)


def predict(
    context: typer.Context,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help=f"Ends in {', '.join(SUFFIXES)}."),
    ],
    gauges: options.GaugePaths = None,
    stations: options.Stations = None,
    day: options.Day = None,
    background: options.Background = None,
    points: Annotated[Path | None, option("FILE", "Answer at these places, not on a grid.")] = None,
    areas: Annotated[
        Path | None, option("FILE", "Answer over these GeoJSON polygons, from 100 members.")
    ] = None,
    id_property: Annotated[str | None, option("NAME", "The property that names an area.")] = None,
    bbox: Annotated[
        str | None, option("W,S,E,N", "In degrees, or 'nordic'. By default, near the gauges.")
    ] = None,
    resolution_km: Annotated[str | None, option("KM", "Cell size: 1, or what text needs.")] = None,
    mask: Annotated[
        bool | None, typer.Option(help="Leave out the open sea.", show_default="mask")
    ] = None,
    date: options.Date = None,
    quantiles: options.Quantiles = None,
    thresholds_mm: options.Thresholds = None,
    members: options.Members = None,
    seed: options.Seed = None,
    fields: options.Fields = None,
    on_invalid: options.OnInvalid = None,
    model: options.Model = None,
) -> None:
    """Turn gauge readings into a map, values at points, or rain over areas."""
    from service.choices import AreaChoices, Choices, GridChoices, read_text
    from service.prediction import GaugeFiles, Tables, plan_areas, plan_grid, plan_points
    from service.settings import load_settings

    calls: dict[str, tuple[type[Choices], Any]] = {
        "grids": (GridChoices, plan_grid),
        "--points": (Choices, plan_points),
        "--areas": (AreaChoices, plan_areas),
    }
    with errors_as_messages():
        if points and areas:
            raise InvalidInput(
                "--points and --areas give different answers. Ask for one at a time."
            )
        asked = "--points" if points else "--areas" if areas else "grids"
        choices, make_plan = calls[asked]
        for other, (its_choices, _) in calls.items():
            foreign = (
                name for name in its_choices.model_fields if name not in choices.model_fields
            )
            for name, _ in options.as_query(context.params, foreign):
                raise InvalidInput(f"--{name.replace('_', '-')} is for {other}, not {asked}.")

        settings = load_settings()
        inputs = [*(gauges or ()), stations, background, points, areas, settings.terrain_path]
        check_output(output, SUFFIXES, inputs)
        format = SUFFIXES[output.suffix.lower()]
        tables = Tables(GaugeFiles(gauges) if gauges else None, stations, background, points, areas)
        chosen = read_text(choices, options.as_query(context.params, choices.model_fields))
        answer = run_plan(make_plan(tables, chosen, format, settings), settings)
        write_output(output, format.write(answer))


def example() -> None:
    """Print a gauge file of simulated readings, to try things on."""
    typer.echo(EXAMPLE_GAUGES.read_bytes(), nl=False)
