"""Packs from tables of stations and their daily readings."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyproj
import torch

from nordrain.errors import InvalidInput
from nordrain.fields import MAX_AMOUNT_MM
from nordrain.gauges.merging import MERGE_RADIUS_KM, without_twins
from nordrain.gauges.observations import ROUNDING_SLACK_MM, WET_THRESHOLD_MM
from nordrain.gauges.table import AMOUNT, BACKGROUND, ELEVATION
from nordrain.geography import projection
from trainer.packs import Pack

HOLD_OUT_EVERY = 10
HELD_OUT_RUN_DAYS = 5
"""Days are held out in runs, because one day's rain resembles the next one's."""


def pack_folder(folder: Path) -> Pack:
    """Read `stations.csv` and `observations.parquet`, whose columns docs/evaluation.md lists."""
    stations = _read_stations(folder / "stations.csv")
    table = _read_days(folder / "observations.parquet")
    if not pd.DataFrame(table[AMOUNT]).reindex(columns=stations.index).count().any():
        raise InvalidInput(f"No reading in {folder} belongs to a station of its stations.csv.")
    return build_pack(stations, table[AMOUNT], table.get(BACKGROUND))


def _read_stations(path: Path) -> pd.DataFrame:
    """The gauge readers keep to Europe, and a pack may come from anywhere."""
    with _explained(path, "the columns station, lat, lon and optionally elevation_m"):
        table = pd.read_csv(path, dtype={"station": str}, index_col="station")
        stations = table[["lat", "lon"]].assign(elevation_m=table.get(ELEVATION)).astype(float)
    placed = stations.lat.between(-90, 90) & stations.lon.between(-180, 360)
    if len(bad := stations.index[~placed | stations.index.duplicated()]):
        raise InvalidInput(f"{path} must give {bad[0]!r:.40} one row, with lat and lon in degrees.")
    # Networks write an unknown height as -999 or 9999.
    return stations.assign(elevation_m=stations.elevation_m.where(lambda m: m.between(-450, 8850)))


def _read_days(path: Path) -> pd.DataFrame:
    with _explained(path, f"the columns date, station, {AMOUNT} and optionally {BACKGROUND}"):
        rows = pd.read_parquet(path)
        keys = [pd.to_datetime(rows["date"], format="ISO8601"), rows["station"].astype(str)]
        amounts_mm = rows[[AMOUNT, *rows.columns.intersection([BACKGROUND])]].astype(float)
    # Codes for a missing value must go before repeated rows are averaged.
    usable = (amounts_mm >= 0) & (amounts_mm <= MAX_AMOUNT_MM)
    table = amounts_mm.where(usable).groupby(keys).mean().unstack()
    if pd.DatetimeIndex(table.index).normalize().has_duplicates:
        raise InvalidInput(f"{path} has several times on one date. Sum them to days first.")
    return pd.DataFrame(table)


@contextmanager
def _explained(path: Path, needs: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, ValueError) as error:
        raise InvalidInput(f"{path} needs {needs}: {error}") from None


def build_pack(
    stations: pd.DataFrame,
    amount_mm: pd.DataFrame | pd.Series,
    background_mm: pd.DataFrame | pd.Series | None = None,
    *,
    gridded: bool = False,
) -> Pack:
    """`stations` has lat, lon and elevation_m. The amounts have dates down and stations across."""
    on_terrain = bool(projection.in_europe(stations.lat, stations.lon).all())
    xy_km = projection.project_km(stations.lat, stations.lon) if on_terrain else _local_km(stations)
    # Serving merges twins, and in training one would give the other away.
    single = without_twins(xy_km, MERGE_RADIUS_KM)
    stations, xy_km = stations[single], xy_km[single]

    def cleaned(table: pd.DataFrame | pd.Series | None) -> torch.Tensor:
        aligned = pd.DataFrame(table).reindex(index=amount_mm.index, columns=stations.index)
        values_mm = torch.tensor(aligned.to_numpy(np.float32))
        values_mm[(values_mm < 0) | (values_mm > MAX_AMOUNT_MM)] = torch.nan
        return values_mm.masked_fill_(values_mm < WET_THRESHOLD_MM - ROUNDING_SLACK_MM, 0)

    order = np.random.default_rng(0).permutation(len(stations))
    runs = np.arange(len(amount_mm)) // HELD_OUT_RUN_DAYS
    return Pack(
        xy_km=torch.tensor(xy_km, dtype=torch.float32),
        height_m=torch.tensor(stations.elevation_m.to_numpy(np.float32)),
        ordinal_day=torch.tensor([day.toordinal() for day in pd.to_datetime(amount_mm.index)]),
        amount_mm=cleaned(amount_mm),
        background_mm=cleaned(background_mm),
        held_out_station=torch.from_numpy(order < len(stations) / HOLD_OUT_EVERY),
        held_out_day=torch.from_numpy(runs % HOLD_OUT_EVERY == HOLD_OUT_EVERY // 2 - 1),
        on_terrain=torch.tensor(on_terrain),
        gridded=torch.tensor(gridded),
    )


def _local_km(stations: pd.DataFrame) -> projection.Floats:
    centre = {"lat_0": stations.lat.median(), "lon_0": stations.lon.median()}
    x_m, y_m = pyproj.Proj(proj="laea", **centre)(stations.lon, stations.lat)
    return np.column_stack([x_m, y_m]) / 1000
