"""One day's gauge readings, ready for the model."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nordrain.gauges.files import read_table
from nordrain.gauges.merging import MERGE_RADIUS_KM, Indices, find_leaders, group_means
from nordrain.gauges.sources import TableLike, as_table
from nordrain.gauges.table import AMOUNT, DEFAULT_LIMITS, ELEVATION, Cells, Schema, Table
from nordrain.gauges.validation import OnInvalid, ValidRows, validate
from nordrain.geography.projection import Floats, project_km
from nordrain.limits import Limits

WET_THRESHOLD_MM = 0.1
# 0.1 that went through float32, or is a difference of running totals, can fall just short.
ROUNDING_SLACK_MM = 1e-4


@dataclass(frozen=True)
class Gauges:
    """Validated and merged gauges, in an order that does not depend on that of the rows."""

    xy_km: Floats
    """(n, 2): easting and northing in EPSG:3035."""
    amount_mm: Floats
    """(n,): 0 if dry, otherwise at least 0.1."""
    elevation_m: Floats
    """(n,): NaN where unknown."""
    ids: Cells | None = None
    """(n,): text, or None for a gauge without an id. Merged gauges keep one of theirs."""
    date: dt.date | None = None
    warnings: tuple[str, ...] = ()
    """One line for each row that was left out or merged."""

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
        allow_empty: bool = False,
    ) -> "Gauges":
        """Validate a DataFrame or JSON records with `lat`, `lon` and `precipitation_mm`.

        `elevation_m`, `id` and `date` are optional. `date` picks one day from a table of several.
        `allow_empty` is for callers whose background can stand in for gauges.
        Raises InvalidInput or TooLarge.
        """
        schema = _schema(limits, date)
        return _build(as_table(table, schema), schema, date, on_invalid, allow_empty)


def read_gauges(
    source: bytes | str | Path,
    *,
    date: dt.date | None = None,
    on_invalid: OnInvalid = "raise",
    limits: Limits = DEFAULT_LIMITS,
    allow_empty: bool = False,
) -> Gauges:
    """Read a gauge file, given as its bytes or its path. Options are as in `Gauges.from_table`."""
    schema = _schema(limits, date)
    return _build(read_table(source, schema), schema, date, on_invalid, allow_empty)


def _schema(limits: Limits, date: dt.date | None) -> Schema:
    return Schema(
        name="observations",
        required=("lat", "lon", AMOUNT),
        optional=(ELEVATION, "id", "date"),
        max_rows=limits.max_gauges,
        limit_name="max_gauges",
        picks_date=date is not None,
    )


def _build(
    table: Table, schema: Schema, date: dt.date | None, on_invalid: OnInvalid, allow_empty: bool
) -> Gauges:
    valid = validate(table, schema, date=date, on_invalid=on_invalid)
    if not allow_empty:
        valid.require_any("gauge")

    xy_km, amount_mm = project_km(valid.lat, valid.lon), _zero_traces(valid.amount_mm)
    # Sorting by every value fixes the order of the sums, so that means agree to the last bit.
    order = np.lexsort((valid.elevation_m, amount_mm, xy_km[:, 1], xy_km[:, 0]))
    xy_km = xy_km[order]
    leaders, groups = np.unique(find_leaders(xy_km), return_inverse=True)
    return Gauges(
        xy_km=np.stack([group_means(axis_km, groups) for axis_km in xy_km.T], axis=-1),
        amount_mm=_zero_traces(group_means(amount_mm[order], groups)),
        elevation_m=group_means(valid.elevation_m[order], groups),
        ids=None if valid.ids is None else _least_ids(valid.ids[order], leaders, groups),
        date=valid.date,
        warnings=(*valid.warnings, *_merge_warnings(valid, order, groups)),
    )


def _zero_traces(amount_mm: Floats) -> Floats:
    is_wet = amount_mm >= WET_THRESHOLD_MM - ROUNDING_SLACK_MM
    return np.where(is_wet, np.maximum(amount_mm, WET_THRESHOLD_MM), 0.0)


def _merged(groups: Indices) -> Indices:
    return np.flatnonzero(np.bincount(groups)[groups] > 1)


def _least_ids(ids: Cells, leaders: Indices, groups: Indices) -> Cells:
    """Name each group by the id that sorts first, which no order of the rows can change."""
    least = ids[leaders]
    for index in _merged(groups):
        least[groups[index]] = min(filter(None, (least[groups[index]], ids[index])), default=None)
    return least


def _merge_warnings(valid: ValidRows, order: Indices, groups: Indices) -> list[str]:
    merged = _merged(groups)
    rows_by_group: dict[int, list[int]] = {}
    rows = valid.rows[order[merged]].tolist()
    for row, group in sorted(zip(rows, groups[merged].tolist(), strict=True)):
        rows_by_group.setdefault(group, []).append(row)

    reason = f"gauges within {MERGE_RADIUS_KM * 1000:.0f} m are averaged"
    return [
        f"{valid.table.label(row)} is merged with {valid.table.label(first)}: {reason}."
        for first, *others in rows_by_group.values()
        for row in others
    ]
