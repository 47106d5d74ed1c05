"""One day's gauge readings, ready for the model."""

import datetime as dt
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from nordrain.gauges.files import read_table
from nordrain.gauges.merging import Indices, find_groups, group_means, merge_warnings, merged
from nordrain.gauges.rows import LEFT_OUT, GaugeRows
from nordrain.gauges.sources import TableLike, as_table
from nordrain.gauges.table import AMOUNT, DEFAULT_LIMITS, ELEVATION, Cells, Schema, Table
from nordrain.gauges.validation import OnInvalid, validate
from nordrain.geography.projection import Floats, project_km, unproject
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
    credits: tuple[str, ...] = ()
    """The providers whose data this holds, which anything made from it must show."""
    given: GaugeRows | None = field(default=None, repr=False)
    """The rows behind the gauges, if they came from a table. Read them through `rows`."""

    def __len__(self) -> int:
        return len(self.amount_mm)

    @property
    def rows(self) -> GaugeRows:
        """The input's rows, with those left out or merged. Without a table, one for each gauge."""
        if self.given is not None:
            return self.given
        lat, lon = unproject(self.xy_km)
        blank, gauge = np.full(len(self), None), np.arange(len(self))
        ids = blank if self.ids is None else self.ids
        return GaugeRows(ids, lat, lon, self.amount_mm, self.elevation_m, gauge, blank, ids)

    @classmethod
    def from_rows(cls, rows: GaugeRows) -> "Gauges":
        """Average the rows that go into each gauge."""
        used = np.flatnonzero(rows.gauge != LEFT_OUT)
        xy_km = project_km(rows.lat[used], rows.lon[used])
        amount_mm = _zero_traces(rows.amount_mm[used])
        # Sorting by every value fixes the order of the sums, so that means agree to the last bit.
        order = np.lexsort((rows.elevation_m[used], amount_mm, xy_km[:, 1], xy_km[:, 0]))
        used, groups = used[order], rows.gauge[used[order]]
        return cls(
            xy_km=np.stack([group_means(axis_km, groups) for axis_km in xy_km[order].T], axis=-1),
            amount_mm=_zero_traces(group_means(amount_mm[order], groups)),
            elevation_m=group_means(rows.elevation_m[used], groups),
            ids=_least_ids(rows.ids[used], groups) if any(rows.ids) else None,
            given=rows,
        )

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
        schema = gauge_schema(limits, date)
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
    schema = gauge_schema(limits, date)
    return _build(read_table(source, schema), schema, date, on_invalid, allow_empty)


def gauge_schema(limits: Limits, date: dt.date | None = None) -> Schema:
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

    groups = find_groups(project_km(valid.lat, valid.lon))
    rows = replace(valid.given, gauge=np.append(groups, LEFT_OUT)[valid.given.gauge])
    merges = merge_warnings(groups, lambda index: valid.table.label(valid.rows[index]))
    return replace(Gauges.from_rows(rows), date=valid.date, warnings=(*valid.warnings, *merges))


def _zero_traces(amount_mm: Floats) -> Floats:
    is_wet = amount_mm >= WET_THRESHOLD_MM - ROUNDING_SLACK_MM
    return np.where(is_wet, np.maximum(amount_mm, WET_THRESHOLD_MM), 0.0)


def _least_ids(ids: Cells, groups: Indices) -> Cells:
    """Name each group by the id that sorts first, which no order of the rows can change."""
    least = ids[np.unique(groups, return_index=True)[1]]
    for index in merged(groups):
        least[groups[index]] = min(filter(None, (least[groups[index]], ids[index])), default=None)
    return least
