"""`nordrain hindcast`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nordrain.errors import InvalidInput
from service.cli import options
from service.cli.common import errors_as_messages, option

if TYPE_CHECKING:
    from nordrain.downscaler import Downscaler
    from nordrain.hindcast import Summary
    from nordrain.hindcast.run import Progress
    from service.settings import Settings

MAX_WARNINGS_SHOWN = 20
LOG_EVERY_S = 60

_OUTPUT = "Ends in .zarr or .nc; with --areas, also .csv or .parquet."


def hindcast(
    context: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT)],
    gauges: Annotated[
        list[Path] | None,
        typer.Argument(help="Long tables (date, id, lat, lon, precipitation_mm), or downloads."),
    ] = None,
    stations: options.Stations = None,
    archive: Annotated[
        bool | None, typer.Option("--archive", help="Use the archive's gauges, and no file.")
    ] = None,
    start: Annotated[str | None, option("YYYY-MM-DD", "The first day, by its end.")] = None,
    end: Annotated[str | None, option("YYYY-MM-DD", "The last day, by its end.")] = None,
    dates_name: Annotated[
        str | None, option("end|start", "Which end of the day a table's dates name. Default: end.")
    ] = None,
    with_background: Annotated[
        bool | None, typer.Option("--with-background", help="Use the table's background_mm.")
    ] = None,
    bbox: Annotated[
        str | None, option("W,S,E,N", "In degrees, or 'nordic'. By default, near the gauges.")
    ] = None,
    resolution_km: Annotated[str | None, option("KM", "Cell size. By default, 1.")] = None,
    mask: Annotated[
        bool | None, typer.Option(help="Leave out the open sea.", show_default="mask")
    ] = None,
    areas: Annotated[Path | None, option("FILE", "GeoJSON: write series, not maps.")] = None,
    id_property: Annotated[str | None, option("NAME", "The property that names an area.")] = None,
    sum_days: Annotated[str | None, option("LIST", "Sums over days, such as 3,7.")] = None,
    quantiles: options.Quantiles = None,
    thresholds_mm: options.Thresholds = None,
    members: options.Members = None,
    seed: options.Seed = None,
    fields: options.Fields = None,
    model: options.Model = None,
    scheduler: Annotated[str | None, option("ADDRESS", "Compute on this Dask cluster.")] = None,
) -> None:
    """Turn many days of gauges into maps or catchment series. Run it again to resume."""
    from nordrain import hindcast as library
    from nordrain.hindcast.run import check_suffix, locally
    from nordrain.hindcast.workspace import Workspace
    from service.choices import read_text
    from service.hindcasts.choices import HindcastChoices
    from service.hindcasts.plan import Inputs, open_record, plan_product
    from service.settings import load_settings

    with errors_as_messages(), ExitStack() as stack:
        settings, inputs = load_settings(), Inputs(gauges or (), stations, areas)
        query = options.as_query(context.params, HindcastChoices.model_fields)
        choices = read_text(HindcastChoices, query)
        product = plan_product(inputs, choices, settings)
        check_suffix(output, product)
        begun = Workspace(output).begun()
        compute: library.run.Compute = locally
        if scheduler:
            from nordrain.hindcast.cluster import on_cluster

            compute = stack.enter_context(on_cluster(scheduler))
        record = open_record(inputs, choices, settings)
        downscaler = _model(settings, choices.model, begun["about"]["model"] if begun else None)
        progress = stack.enter_context(_progress_bars())
        summary = library.hindcast(
            downscaler, record, product, output, progress=progress, compute=compute
        )
    _report(summary, output)


def _model(settings: "Settings", asked: str | None, begun_with: str | None) -> "Downscaler":
    """A run that is resumed keeps its model, whatever has been promoted since."""
    from service.models import Models

    models = Models.load(settings)
    if asked is None:
        with suppress(InvalidInput):  # it is gone, and the hindcast will say that it differs
            return models.get(begun_with)
    return models.get(asked)


@contextmanager
def _progress_bars() -> Iterator["Progress"]:
    from tqdm import tqdm

    bars: dict[str, tqdm] = {}
    pause_s = 0.1 if sys.stderr.isatty() else LOG_EVERY_S

    def show(stage: str, done: int, total: int) -> None:
        if stage not in bars:
            name = f"{stage.capitalize():9}"
            bars[stage] = tqdm(
                desc=name, total=total, initial=done, unit="day", mininterval=pause_s
            )
        bars[stage].update(done - bars[stage].n)
        if done == total:
            bars[stage].close()

    try:
        yield show
    finally:
        for bar in bars.values():
            bar.close()


def _report(summary: "Summary", output: Path) -> None:
    for warning in summary.warnings[:MAX_WARNINGS_SHOWN]:
        typer.echo(f"Warning: {warning}", err=True)
    if (more := len(summary.warnings) - MAX_WARNINGS_SHOWN) > 0:
        typer.echo(f"Warning: the output lists {more:,} more.", err=True)
    typer.echo(f"Wrote {output}: {summary.span}, by the model {summary.model}.")
    typer.echo(
        f"Days: {len(summary.span):,}, of which missing: {summary.missing_days:,}. "
        f"Rows dropped from them, which its `warnings` lists: {summary.dropped_rows:,}."
    )
