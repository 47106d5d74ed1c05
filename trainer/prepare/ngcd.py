"""A pack and monthly normals from NGCD, in one pass over its days."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
import torch
import xarray as xr

from nordrain.geography.projection import Floats, unproject
from nordrain.geography.terrain import Terrain
from nordrain.neural_process import normals
from trainer.packs import Pack
from trainer.prepare.stations import build_pack
from trainer.tasks.networks import THINNING_HEIGHT_M

SITES = 2000
"""About as many as the Nordic countries have gauges."""
NORMAL_YEARS = 10
DAYS_FOR_A_MONTH = 25


def pack_ngcd(days: Iterable[tuple[dt.date, xr.DataArray]]) -> tuple[Pack, torch.Tensor | None]:
    """Take days of millimetres on one grid, `y` by `x` in EPSG:3035 metres.

    Return a pack of made-up gauge sites, and normals if every month has ten years behind it.
    """
    rows: dict[dt.date, np.ndarray] = {}
    for date, field in days:
        amount_mm = field.transpose("y", "x").to_numpy().ravel()
        if not rows:
            xy_km = np.stack(np.meshgrid(field.x, field.y), -1).reshape(-1, 2) / 1000
            stations = _choose_sites(xy_km, np.flatnonzero(np.isfinite(amount_mm)))
            sums_mm, counts = np.zeros((2, 12, len(amount_mm)), np.float32)
        rows[date] = amount_mm[stations.index]
        sums_mm[date.month - 1] += np.nan_to_num(amount_mm)
        counts[date.month - 1] += np.isfinite(amount_mm)

    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=stations.index)
    pack = build_pack(stations, table, gridded=True)
    return pack, _normals_mm(xy_km, sums_mm, counts) if _has_ten_years(rows) else None


def _choose_sites(xy_km: Floats, valid: np.ndarray) -> pd.DataFrame:
    """Pick cells, more of them low down, where people and their gauges are."""
    height_m = Terrain.shipped().height_m(torch.tensor(xy_km[valid]).float()).numpy()
    appeal = np.exp(-np.nan_to_num(height_m.astype(float)) / THINNING_HEIGHT_M)
    random = np.random.default_rng(0)
    chosen = random.choice(len(valid), min(SITES, len(valid)), False, appeal / appeal.sum())
    lat, lon = unproject(xy_km[valid[chosen]])
    return pd.DataFrame({"lat": lat, "lon": lon, "elevation_m": height_m[chosen]}, valid[chosen])


def _has_ten_years(dates: Iterable[dt.date]) -> bool:
    lengths = Counter((date.month, date.year) for date in dates)
    years = Counter(month for (month, _), days in lengths.items() if days >= DAYS_FOR_A_MONTH)
    return all(years[month] >= NORMAL_YEARS for month in range(1, 13))


def _normals_mm(xy_km: Floats, sums_mm: np.ndarray, counts: np.ndarray) -> torch.Tensor:
    _, rows, columns = normals.SHAPE
    column, row = ((xy_km - normals.ORIGIN_KM) // normals.SPACING_KM).astype(int).T
    cell = np.ravel_multi_index((row, column), (rows, columns))
    total_mm, count = (
        torch.tensor(np.array([np.bincount(cell, month, rows * columns) for month in months]))
        for months in (sums_mm, counts)
    )
    return (total_mm / count).float().view(normals.SHAPE)
