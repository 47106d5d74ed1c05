"""`nordrain experiment`."""

from pathlib import Path
from typing import Annotated

import typer

from nordrain.errors import InvalidInput
from service.cli.common import errors_as_messages, option


def experiment(
    name: Annotated[str | None, typer.Argument(help="One of those that --list shows.")] = None,
    show_list: Annotated[bool, typer.Option("--list", help="Show the names and claims.")] = False,
    quick: Annotated[bool, typer.Option("--quick", help="Rehearse, in under a minute.")] = False,
    scale: Annotated[float | None, option("X", "Train this many times as long.")] = None,
    seed: Annotated[int, option("N", "For the weights and the training tasks.")] = 0,
    out: Annotated[Path | None, option("DIR", "For the results. Runs in it are resumed.")] = None,
    field: Annotated[
        Path | None, option("FILE", "rainfall: a 1 km NetCDF field, in place of NGCD.")
    ] = None,
    packs: Annotated[Path, option("DIR", "ablation: the packs of real gauges.")] = Path("packs"),
) -> None:
    """Rerun an experiment of the papers, and write its figures as JSON and as plots."""
    from service.settings import load_settings
    from trainer.experiments import catalogue, results
    from trainer.experiments.bench import Bench

    if show_list or name is None:
        for each, module in catalogue.EXPERIMENTS.items():
            typer.echo(f"{each:<12} {module.CLAIM}")
        return
    with errors_as_messages():
        if quick and scale is not None:
            raise InvalidInput("--quick sets the scale. Give it or --scale, not both.")
        if scale is None:
            scale = catalogue.QUICK_SCALE if quick else 1.0
        # A rehearsal must not replace the figures of a full run.
        folder = out or Path("runs/experiments") / (f"{name}-quick" if quick else name)
        bench = Bench(folder, scale, seed, field, packs, load_settings().data_dir)
        typer.echo(results.as_text(catalogue.run(name, bench)))
        typer.echo(f"\nThe figures and plots are in {folder}.")
