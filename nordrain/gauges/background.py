"""A weather model's daily amounts at scattered points."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nordrain.gauges.files import read_table
from nordrain.gauges.sources import TableLike, as_table
from nordrain.gauges.table import AMOUNT, DEFAULT_LIMITS, Schema, Table
from nordrain.gauges.validation import OnInvalid, validate
from nordrain.geography.projection import Floats, project_km
from nordrain.limits import Limits


@dataclass(frozen=True)
class Background:
    """Validated amounts, in an order that does not depend on that of the rows.

    They are not readings, so nothing is merged and amounts under 0.1 mm are kept.
    """

    xy_km: Floats
    """(n, 2): easting and northing in EPSG:3035."""
    amount_mm: Floats
    warnings: tuple[str, ...] = ()
    """One line for each row that was left out."""

    def __len__(self) -> int:
        return len(self.amount_mm)

    @classmethod
    def from_table(
        cls,
        table: TableLike,
        *,
        date: dt.date | None = None,
        on_invalid: OnInvalid = "raise",
        limits: Limits = DEFAULT_LIMITS,
    ) -> "Background":
        """Validate a DataFrame or JSON records with `lat`, `lon` and `precipitation_mm`.

        `date` picks one day from a table of several. Raises InvalidInput or TooLarge.
        """
        schema = _schema(limits, date)
        return _build(as_table(table, schema), schema, date, on_invalid)


def read_background(
    source: bytes | str | Path,
    *,
    date: dt.date | None = None,
    on_invalid: OnInvalid = "raise",
    limits: Limits = DEFAULT_LIMITS,
) -> Background:
    """Read a background file, given as its bytes or its path."""
    schema = _schema(limits, date)
    return _build(read_table(source, schema), schema, date, on_invalid)


def _schema(limits: Limits, date: dt.date | None) -> Schema:
    return Schema(
        name="background",
        required=("lat", "lon", AMOUNT),
        optional=("date",),
        max_rows=limits.max_background_points,
        limit_name="max_background_points",
        picks_date=date is not None,
    )


def _build(table: Table, schema: Schema, date: dt.date | None, on_invalid: OnInvalid) -> Background:
    valid = validate(table, schema, date=date, on_invalid=on_invalid)
    valid.require_any("background point")
    order = np.lexsort((valid.amount_mm, valid.lat, valid.lon))
    amount_mm = np.abs(valid.amount_mm[order])  # -0.0 is valid, but must not come back
    return Background(project_km(valid.lat, valid.lon)[order], amount_mm, tuple(valid.warnings))
