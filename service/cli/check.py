"""`nordrain check`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nordrain.formats import FORMATS, formats_for
from service.cli import options
from service.cli.common import check_output, errors_as_messages, run_plan, write_output

if TYPE_CHECKING:
    import xarray as xr

SUFFIXES = options.by_suffix(formats_for("observation"))
OUTPUT_HELP = f"Also write every row's verdict. Ends in {', '.join(SUFFIXES)}."


def check(
    context: typer.Context,
    gauges: options.GaugePaths = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help=OUTPUT_HELP)
    ] = None,
    stations: options.Stations = None,
    day: options.Day = None,
    background: options.Background = None,
    date: options.Date = None,
    quantiles: options.Quantiles = None,
    thresholds_mm: options.Thresholds = None,
    members: options.Members = None,
    seed: options.Seed = None,
    fields: options.Fields = None,
    on_invalid: options.OnInvalid = None,
    model: options.Model = None,
) -> None:
    """Judge each gauge against what the others predict, and list the suspects."""
    from service.choices import Choices, read_text
    from service.prediction import GaugeFiles, Tables, plan_check
    from service.settings import load_settings

    with errors_as_messages():
        settings = load_settings()
        if output:
            inputs = [*(gauges or ()), stations, background, settings.terrain_path]
            check_output(output, SUFFIXES, inputs)
        format = SUFFIXES[output.suffix.lower()] if output else FORMATS["json"]
        tables = Tables(GaugeFiles(gauges) if gauges else None, stations, background)
        chosen = read_text(Choices, options.as_query(context.params, Choices.model_fields))
        answer = run_plan(plan_check(tables, chosen, format, settings), settings)
        if output:
            write_output(output, format.write(answer))
    typer.echo("\n".join(_summary(answer)))


def _summary(answer: "xr.Dataset") -> Iterator[str]:
    from nordrain.gauges.table import show
    from nordrain.products.check import OK, SUSPECT, UNTESTABLE

    counts = Counter(answer["verdict"].values)
    tally = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in (SUSPECT, UNTESTABLE, OK))
    period = f" for the day to {answer.period_end}" if "period_end" in answer.attrs else ""
    yield f"Readings{period}: {tally}."
    suspects = answer.isel(observation=answer["verdict"].values == SUSPECT)
    columns = (suspects[name].values for name in ("id", "lat", "lon", "reason"))
    for id, lat, lon, reason in zip(*columns, strict=True):
        # Quoted, so that no id can send the terminal a command.
        name = show(id) if isinstance(id, str) else "The gauge"
        yield f"\n{name} at lat {lat:g}, lon {lon:g}\n  {reason}"
    yield f"\nModel {answer.model}. {'; '.join(answer.credits)}"
