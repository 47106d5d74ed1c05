"""`nordrain models`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nordrain.errors import InvalidInput
from service.cli.common import errors_as_messages, option

if TYPE_CHECKING:
    from model_store import ModelStore

app = typer.Typer(no_args_is_help=True, help="Keep trained models, and choose which one serves.")

Version = Annotated[str, typer.Argument(help="A version from the list, or 'shipped'.")]


@app.command("list")
def list_versions() -> None:
    """List the versions. A star marks the one in use."""
    from model_store import SHIPPED, ModelStoreError
    from service.models import Models
    from service.settings import load_settings

    with errors_as_messages():
        store, in_use = _store(), Models.load(load_settings()).in_use
        rows = {store.manifest(SHIPPED).version: SHIPPED}
        for version in store.versions():
            try:
                store.load(version)
                rows[version] = f"added {store.manifest(version).added}"
            except ModelStoreError:
                rows[version] = "damaged"
    used = in_use.downscaler.weights.version
    rows.setdefault(used, "NORDRAIN_MODEL_PATH")
    for version, note in rows.items():
        typer.echo(f"{'*' if version == used else ' '} {version:{max(map(len, rows))}}  {note}")


@app.command()
def show(version: Version) -> None:
    """Print a version's checksum, scores, config and provenance, as JSON."""
    with errors_as_messages():
        typer.echo(json.dumps(asdict(_store().manifest(version)), indent=2))


@app.command()
def add(
    file: Annotated[Path, typer.Argument(help="Weights that `nordrain train` wrote.")],
    scores: Annotated[Path | None, option("FILE", "A JSON object to keep with them.")] = None,
) -> None:
    """Copy weights into the store, and print their version. Promote them to make them serve."""
    with errors_as_messages():
        given = None if scores is None else _read_scores(scores)
        manifest = _store().add(file, given)
    if given is not None and given != manifest.scores:
        typer.echo("Warning: this version was there already, and keeps its scores.", err=True)
    typer.echo(manifest.version)


@app.command()
def promote(
    version: Version,
    gauges: Annotated[
        Path | None, option("TABLE", "Score on these days, not on the archive's.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Promote without scoring.")] = False,
) -> None:
    """Make a version current, unless it scores worse than the current one."""
    from service import promotion
    from service.settings import load_settings

    with errors_as_messages():
        typer.echo(promotion.promote(load_settings(), version, gauges=gauges, force=force))
        _announce(version)


@app.command()
def rollback() -> None:
    """Undo the last promotion. Undoing the first returns to the shipped model."""
    with errors_as_messages():
        _announce(_store().rollback())


def _store() -> "ModelStore":
    from service.models import open_store
    from service.settings import load_settings

    return open_store(load_settings())


def _announce(version: str) -> None:
    from service.settings import load_settings

    typer.echo(f"The current model is {version}.")
    if load_settings().model_path:
        typer.echo("Warning: NORDRAIN_MODEL_PATH wins over it. Unset that variable.", err=True)


def _read_scores(path: Path) -> dict[str, Any]:
    import orjson  # unlike json, it refuses NaN

    try:
        scores = orjson.loads(path.read_bytes())
    except orjson.JSONDecodeError:
        scores = None
    if not isinstance(scores, dict):
        raise InvalidInput(f'{path} must hold one JSON object, such as {{"crps_mm": 0.61}}.')
    return scores
