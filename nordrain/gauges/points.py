"""The places at which an answer is wanted."""

from dataclasses import dataclass
from pathlib import Path

from nordrain.errors import InvalidInput
from nordrain.gauges.files import read_table
from nordrain.gauges.rows import ids_as_given
from nordrain.gauges.sources import TableLike, as_table
from nordrain.gauges.table import DEFAULT_LIMITS, ELEVATION, Cells, Schema, Table
from nordrain.gauges.validation import validate
from nordrain.geography.projection import Floats, project_km
from nordrain.limits import Limits


@dataclass(frozen=True)
class Points:
    """Validated places, in the order given. None is merged or dropped."""

    lat: Floats
    lon: Floats
    xy_km: Floats
    """(n, 2): easting and northing in EPSG:3035."""
    elevation_m: Floats
    """(n,): NaN where unknown."""
    ids: Cells | None = None
    """(n,): text, a whole number, or None for a point without an id."""

    def __len__(self) -> int:
        return len(self.lat)

    @classmethod
    def from_table(cls, table: TableLike, *, limits: Limits = DEFAULT_LIMITS) -> "Points":
        """Validate a DataFrame or JSON records with `lat`, `lon` and optional `elevation_m`, `id`.

        Raises InvalidInput or TooLarge.
        """
        schema = _schema(limits)
        return _build(as_table(table, schema), schema)


def read_points(source: bytes | str | Path, *, limits: Limits = DEFAULT_LIMITS) -> Points:
    """Read a file of points, given as its bytes or its path."""
    schema = _schema(limits)
    return _build(read_table(source, schema), schema)


def _schema(limits: Limits) -> Schema:
    return Schema(
        name="points",
        required=("lat", "lon"),
        optional=(ELEVATION, "id"),
        max_rows=limits.max_points,
        limit_name="max_points",
    )


def _build(table: Table, schema: Schema) -> Points:
    if len(table) == 0:
        raise InvalidInput("There are no points. Give at least one with lat and lon.")
    valid = validate(table, schema)
    if valid.left_out:
        raise table.error(valid.left_out, "Every point needs lat and lon: add them, or remove it.")
    xy_km = project_km(valid.lat, valid.lon)
    ids = None if valid.ids is None else ids_as_given(valid.table, valid.ids)
    return Points(valid.lat, valid.lon, xy_km, valid.elevation_m, ids)
