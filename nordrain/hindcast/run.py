"""A hindcast from start to end: survey the input, compute the days in order, write the output."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

import xarray as xr

from nordrain.errors import InvalidInput, TooLarge
from nordrain.hindcast import layout
from nordrain.hindcast.cube import Cube
from nordrain.hindcast.exports import WRITERS, blocks
from nordrain.hindcast.products import Maps, Product
from nordrain.hindcast.record import Day, Record
from nordrain.hindcast.survey import Survey, survey
from nordrain.hindcast.workspace import Workspace
from nordrain.providers.days import DAY, Span

if TYPE_CHECKING:
    from nordrain.downscaler import Downscaler

Stage = Literal["checking", "computing", "writing"]
Progress = Callable[[Stage, int, int], None]
"""Is told the stage, the days done in it, and the days in all. It may raise, to stop the run."""
Answers = Iterator[tuple[Day, xr.Dataset | None]]
Compute = Callable[["Downscaler", Product, Iterable[Day]], Answers]
"""Answers the days in their order, with None for one that has no gauges."""
Item = TypeVar("Item")


@dataclass(frozen=True)
class Summary:
    model: str
    span: Span
    missing_days: int
    dropped_rows: int
    """Of those with a date. Each is listed in the output's variable `warnings`."""
    warnings: list[str]
    """What holds for no one day."""


def locally(downscaler: Downscaler, product: Product, days: Iterable[Day]) -> Answers:
    for day in days:
        yield day, product.compute(downscaler, day) if len(day.gauges) else None


def hindcast(
    downscaler: Downscaler,
    record: Record,
    product: Product,
    output: Path | str,
    *,
    progress: Progress = lambda stage, done, total: None,
    compute: Compute = locally,
    max_values: int | None = None,
) -> Summary:
    """Write every day of the record to `output`, whose suffix picks the format.

    If it is cut short, the same call takes up the work. Raises InvalidInput if the output exists
    or was begun with other input, options or model, and TooLarge past `max_values` numbers.
    """
    workspace, span = Workspace(Path(output)), record.span
    suffix = check_suffix(workspace.output, product)
    product.admit(downscaler.limits)
    workspace.begun()
    found = survey(record, _counted(span, "checking", progress, len(span)))
    product = product.within(found.bbox)
    admit_values(product, len(span), max_values)
    # Before anything is written, so that what the model refuses leaves nothing behind.
    first = product.compute(downscaler, found.first)

    about = {"model": downscaler.version, "input": found.checksum, "days": str(span)}
    with workspace.opened(about | product.about) as done:
        if not done:
            _begin(workspace, record, found, first)
        del first
        cube = Cube(workspace.days)
        said = cube.attrs["warnings"].splitlines()
        progress("computing", done, len(span))
        shared, days = set(said), map(record.day, Span(span.first + done * DAY, span.last))
        for index, (day, answer) in enumerate(compute(downscaler, product, days), start=done):
            cube.write(index, layout.values_of(day, answer, shared))
            workspace.record(index + 1)
            progress("computing", index + 1, len(span))

        stored = cube.read()
        missing, dropped = (stored.gauge_count == 0).sum(), stored.dropped_rows.sum()
        if isinstance(product, Maps) and suffix == ".zarr":
            cube.seal()
            workspace.deliver(cube.path)
        else:
            counted = _counted(blocks(stored, product), "writing", progress, len(span), _days_in)
            WRITERS[suffix](workspace.scratch, counted, len(span))
            workspace.deliver(workspace.scratch)
    return Summary(downscaler.version, span, int(missing), int(dropped), said)


def check_suffix(output: Path, product: Product) -> str:
    if (suffix := output.suffix.lower()) not in product.suffixes:
        kind = type(product).__name__.lower()
        raise InvalidInput(f"{output} cannot hold {kind}. End it in {', '.join(product.suffixes)}.")
    return suffix


def _begin(workspace: Workspace, record: Record, found: Survey, first: xr.Dataset) -> None:
    day = found.first
    of_the_day = {*day.gauges.warnings, *(day.background.warnings if day.background else ())}
    caveats = [line for line in first.attrs["warnings"] if line not in of_the_day]
    credits = [*found.credits, *first.attrs["credits"]]
    template = layout.template(first, workspace.scratch)
    template.attrs |= layout.whole_run(record.span, credits, [*record.warnings, *caveats])
    cube = Cube.create(workspace.days, template, len(record.span))
    cube.write(slice(None), layout.periods(template, day, record.span))


def admit_values(product: Product, days: int, max_values: int | None) -> None:
    values = product.values_per_day
    if max_values is not None and values * days > max_values:
        raise TooLarge(
            f"{days:,} days of {values:,} values are too many: the limit is {max_values:,} values. "
            f"Ask for at most {max_values // values:,} days, or fewer places, members or fields."
        )


def _days_in(block: xr.Dataset) -> int:
    return block.sizes["time"]


def _counted(
    items: Iterable[Item],
    stage: Stage,
    progress: Progress,
    total: int,
    days_in: Callable[[Item], int] = lambda _: 1,
) -> Iterator[Item]:
    progress(stage, done := 0, total)
    for item in items:
        yield item
        progress(stage, done := done + days_in(item), total)
