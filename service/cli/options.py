"""The arguments that `predict` and `check` share. They have the names that they have in a query."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from nordrain.formats import Format
from service.cli.common import option

GaugePaths = Annotated[
    list[Path] | None,
    typer.Argument(help="A day's readings: tables, or SMHI's, FMI's and MET Norway's downloads."),
]
Stations = Annotated[Path | None, option("FILE", "Coordinates for readings that have none.")]
Day = Annotated[str | None, option("YYYY-MM-DD|latest", "Add a stored day's public gauges.")]
Background = Annotated[Path | None, option("FILE", "A weather model's CSV or NetCDF.")]
Date = Annotated[str | None, option("YYYY-MM-DD", "The day to read, by its end at 06 UTC.")]
Quantiles = Annotated[list[str] | None, option("LIST", "Such as 0.05,0.5,0.95.")]
Thresholds = Annotated[list[str] | None, option("LIST", "Such as 1,10.")]
Members = Annotated[str | None, option("N", "How many plausible rain fields.")]
Seed = Annotated[str | None, option("N", "The same seed gives the same members.")]
Fields = Annotated[list[str] | None, option("LIST", "What to write. By default, all.")]
OnInvalid = Annotated[str | None, option("raise|drop", "What a bad row does.")]
Model = Annotated[str | None, option("VERSION", "By default, the current one.")]


def by_suffix(formats: Mapping[str, Format]) -> dict[str, Format]:
    return {suffix: format for format in formats.values() for suffix in format.suffixes}


def as_query(given: Mapping[str, Any], names: Iterable[str]) -> list[tuple[str, str]]:
    """Turn those of the named options that were given into pairs, for `choices.read_text`."""
    return [
        (name, str(text))
        for name in names
        if (value := given[name]) is not None
        for text in (value if isinstance(value, list | tuple) else [value])
    ]
