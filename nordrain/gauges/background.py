"""A weather model's daily amounts at scattered points."""

from __future__ import annotations

import datetime as dt
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nordrain.errors import InvalidInput
from nordrain.gauges.dates import as_date
from nordrain.gauges.files import read_table
from nordrain.gauges.sources import TableLike, as_table
from nordrain.gauges.table import AMOUNT, DEFAULT_LIMITS, Schema, Table
from nordrain.gauges.validation import OnInvalid, validate
from nordrain.geography.projection import Floats, project_km
from nordrain.limits import Limits

if TYPE_CHECKING:
    import xarray as xr

NETCDF_STARTS = (b"\x89HDF", b"CDF\x01", b"CDF\x02", b"CDF\x05")
_IS_GRIB = "The file is GRIB. Convert it to NetCDF, as with grib_to_netcdf or cdo -f nc copy."


@dataclass(frozen=True)
class Background:
    """Validated amounts, in an order that does not depend on that of the rows.

    They are not readings, so nothing is merged and amounts under 0.1 mm are kept.
    """

    xy_km: Floats
    """(n, 2): easting and northing in EPSG:3035."""
    amount_mm: Floats
    warnings: tuple[str, ...] = ()
    """One line for each row that was left out, and for how a grid was read."""
    date: dt.date | None = None
    """The date on which the day ends, if it is known."""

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
    ) -> Background:
        """Validate a DataFrame or JSON records with `lat`, `lon` and `precipitation_mm`.

        `date` picks one day from a table of several. Raises InvalidInput or TooLarge.
        """
        schema = _schema(limits, date)
        return _build(as_table(table, schema), schema, date, on_invalid)

    @classmethod
    def from_grid(
        cls,
        grid: xr.Dataset | xr.DataArray,
        *,
        date: dt.date | None = None,
        on_invalid: OnInvalid = "raise",
        limits: Limits = DEFAULT_LIMITS,
    ) -> Background:
        """Take the day that ends at 06 UTC on `date` from a CF grid, in any projection.

        Without `date`, the grid must cover one day. Raises InvalidInput or TooLarge.
        """
        from nordrain.backgrounds.grids import from_xarray  # it builds on this module

        return from_xarray(grid, as_date(date), on_invalid, limits)


def read_background(
    source: bytes | str | Path,
    *,
    date: dt.date | None = None,
    on_invalid: OnInvalid = "raise",
    limits: Limits = DEFAULT_LIMITS,
) -> Background:
    """Read a table or a CF-NetCDF grid, given as its bytes or its path."""
    source = Path(source) if isinstance(source, str | Path) else bytes(source)
    start = _first_bytes(source)
    if start == b"GRIB":
        raise InvalidInput(_IS_GRIB)
    if start in NETCDF_STARTS:
        from nordrain.backgrounds.grids import from_netcdf  # it builds on this module

        return from_netcdf(source, as_date(date), on_invalid, limits)
    schema = _schema(limits, date)
    background = _build(read_table(source, schema), schema, date, on_invalid)
    # A bare line number would be taken for one of the gauge file's.
    return replace(background, warnings=tuple(f"Background: {w}" for w in background.warnings))


def _first_bytes(source: bytes | Path) -> bytes:
    if isinstance(source, bytes):
        return source[:4]
    # A pipe can be read only once. The table reader takes it, and explains any bad path.
    with suppress(OSError):
        if source.is_file():
            with source.open("rb") as file:
                return file.read(4)
    return b""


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
    xy_km = project_km(valid.lat, valid.lon)[order]
    return Background(xy_km, amount_mm, tuple(valid.warnings), valid.date)
