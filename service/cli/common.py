"""What the commands share."""

from collections.abc import Iterator
from contextlib import contextmanager

import typer

from nordrain.errors import NordrainError


def option(metavar: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=help)


@contextmanager
def errors_as_messages() -> Iterator[None]:
    try:
        yield
    except (NordrainError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None
