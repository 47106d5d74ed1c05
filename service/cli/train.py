"""`nordrain train`."""

from pathlib import Path
from typing import Annotated

import typer

from service.cli.common import errors_as_messages, option


def train(
    config: Annotated[
        str, typer.Argument(help="A TOML file, or a shipped config's name.")
    ] = "simulation",
    out: Annotated[Path | None, option("DIR", "The run's folder. A run in it is resumed.")] = None,
    steps: Annotated[int | None, option("N", "Stop after this many steps.")] = None,
    minutes: Annotated[float | None, option("M", "Stop after this long.")] = None,
    device: Annotated[str | None, option("cpu|cuda", "By default a GPU, if there is one.")] = None,
) -> None:
    """Train a model, and print the path of its weights."""
    from trainer import config as configs
    from trainer import run

    with errors_as_messages():
        chosen = configs.load_config(config, out=out, steps=steps, minutes=minutes, device=device)
        typer.echo(run.train(chosen))
