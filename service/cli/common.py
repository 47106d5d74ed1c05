"""What the commands share."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from nordrain.errors import InvalidInput, NordrainError
from nordrain.files import write_atomically
from nordrain.formats import Content

if TYPE_CHECKING:
    import xarray as xr

    from service.prediction import Plan
    from service.settings import Settings


def option(metavar: str, help: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=metavar, help=help)


@contextmanager
def errors_as_messages() -> Iterator[None]:
    try:
        yield
    except (NordrainError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


def check_output(path: Path, suffixes: Collection[str], inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, a file that cannot or must not be written."""
    if path.suffix.lower() not in suffixes:
        raise InvalidInput(f"{path} has no known suffix. End it in {', '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InvalidInput(f"The folder {path.parent} does not exist. Make it first.")
    if path.exists() and any(given and given.exists() and path.samefile(given) for given in inputs):
        raise InvalidInput(f"{path} is also an input, which would be lost. Choose another name.")


def run_plan(plan: "Plan", settings: "Settings") -> "xr.Dataset":
    """Return the answer, and print its warnings."""
    from service.models import Models  # only now, so that bad input fails before torch loads

    answer = plan.predict(Models.load(settings).get(plan.choices.model))
    show_warnings(answer.attrs["warnings"])
    return answer


def show_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        typer.echo(f"Warning: {warning}", err=True)


def write_output(path: Path, content: Content) -> None:
    try:
        write_atomically(path, content)
    except OSError as error:
        raise NordrainError(f"Cannot write {path}: {error.strerror}.") from None
