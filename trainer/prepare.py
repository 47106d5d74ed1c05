"""Turn folders of gauge records into packs: `python -m trainer.prepare FOLDER... -o packs`.

A folder holds `stations.csv` (station, lat, lon, elevation_m) and `observations.parquet`
(date, station, precipitation_mm, and optionally background_mm).
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pyproj
import torch
from scipy.spatial import KDTree

from nordrain.gauges.merging import MERGE_RADIUS_KM
from nordrain.gauges.observations import ROUNDING_SLACK_MM, WET_THRESHOLD_MM
from nordrain.gauges.ranges import MAX_AMOUNT_MM
from nordrain.geography import projection
from trainer.packs import Pack

HELD_OUT_SHARE = 0.1
HELD_OUT_RUN_DAYS = 5
"""Days are held out in runs, because one day's rain resembles the next one's."""


def build_pack(folder: Path) -> Pack:
    stations = pd.read_csv(folder / "stations.csv", dtype={"station": str})
    on_terrain = bool(projection.in_europe(stations.lat, stations.lon).all())
    xy_km = projection.project_km(stations.lat, stations.lon) if on_terrain else _local_km(stations)
    # Serving merges twins, and in training one would give the other away.
    single = np.ones(len(stations), bool)
    single[KDTree(xy_km).query_pairs(MERGE_RADIUS_KM, output_type="ndarray")[:, 1]] = False
    stations, xy_km = stations[single], xy_km[single]

    rows = pd.read_parquet(folder / "observations.parquet").astype({"station": str})
    amount_mm, background_mm = (
        _days_by_stations(rows.assign(value=rows.get(column, np.nan)), stations.station)
        for column in ("precipitation_mm", "background_mm")
    )
    order = np.random.default_rng(0).permutation(len(stations))
    runs = np.arange(len(amount_mm)) // HELD_OUT_RUN_DAYS
    return Pack(
        xy_km=torch.tensor(xy_km, dtype=torch.float32),
        height_m=torch.tensor(stations.elevation_m.to_numpy(np.float32)),
        amount_mm=amount_mm,
        background_mm=background_mm,
        held_out_station=torch.from_numpy(order < HELD_OUT_SHARE * len(stations)),
        held_out_day=torch.from_numpy(runs % round(1 / HELD_OUT_SHARE) == 4),
        on_terrain=torch.tensor(on_terrain),
    )


def _local_km(stations: pd.DataFrame) -> projection.Floats:
    centre = {"lat_0": stations.lat.median(), "lon_0": stations.lon.median()}
    x_m, y_m = pyproj.Proj(proj="laea", **centre)(stations.lon, stations.lat)
    return np.column_stack([x_m, y_m]) / 1000


def _days_by_stations(rows: pd.DataFrame, stations: pd.Series) -> torch.Tensor:
    table = rows.groupby(["date", "station"]).value.mean().unstack().reindex(columns=stations)
    amount_mm = torch.tensor(table.to_numpy(np.float32))
    amount_mm[(amount_mm < 0) | (amount_mm > MAX_AMOUNT_MM)] = torch.nan
    return amount_mm.masked_fill_(amount_mm < WET_THRESHOLD_MM - ROUNDING_SLACK_MM, 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("-o", "--out", type=Path, default=Path("packs"))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for folder in arguments.folders:
        path = arguments.out / f"{folder.resolve().name}.safetensors"
        build_pack(folder).save(path)
        print(path)
