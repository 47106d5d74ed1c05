"""Packs from an operator's archive: the gauge feeds, NGCD and its normals."""

import datetime as dt
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from ingest.archive import ngcd_days
from ingest.readings import gauge_days
from trainer.packs import Pack, save_normals
from trainer.prepare.ngcd import NORMAL_YEARS, pack_ngcd
from trainer.prepare.stations import build_pack

PACK_NAMES = ("feeds", "ngcd", "normals")
RESERVED_DAYS = 30
"""The newest gauge days are never trained on, so that the promotion gate has days to judge by."""


def pack_archive(data_dir: Path, out: Path) -> list[str]:
    """Write whichever of the packs `feeds`, `ngcd` and `normals` the archive can fill.

    Return a line on each.
    """
    out.mkdir(parents=True, exist_ok=True)
    paths = {name: out / f"{name}.safetensors" for name in PACK_NAMES}
    for stale in paths.values():
        stale.unlink(missing_ok=True)
    gauge_dates = gauge_days(data_dir).dates()
    reserved = set(gauge_dates[-RESERVED_DAYS:])
    if dates := gauge_dates[:-RESERVED_DAYS]:
        _pack_feeds(data_dir, dates).save(paths["feeds"])
    if dates := [date for date in ngcd_days(data_dir).dates() if date not in reserved]:
        pack, normals_mm = pack_ngcd(_ngcd_fields(data_dir, dates))
        pack.save(paths["ngcd"])
        if normals_mm is not None:
            save_normals(paths["normals"], normals_mm)
    needs = {
        "feeds": f"more than {RESERVED_DAYS} days of gauges",
        "ngcd": "a day of NGCD",
        "normals": f"{NORMAL_YEARS} years of NGCD",
    }
    return [
        str(path) if path.exists() else f"No {name}: the archive needs {needs[name]}."
        for name, path in paths.items()
    ]


def _pack_feeds(data_dir: Path, dates: list[dt.date]) -> Pack:
    """A station is a position, so one that has moved counts as two."""
    store = gauge_days(data_dir)
    numbers: dict[tuple[object, ...], int] = {}
    days = []
    for date in dates:
        amounts_mm = {}
        for row in store.read(date).observations():
            position = (row["lat"], row["lon"], row["elevation_m"])
            amounts_mm[numbers.setdefault(position, len(numbers))] = row["precipitation_mm"]
        days.append(pd.Series(amounts_mm, dtype=np.float32))
    stations = pd.DataFrame(list(numbers), columns=["lat", "lon", "elevation_m"], dtype=float)
    return build_pack(stations, pd.DataFrame(days, index=dates))


def _ngcd_fields(data_dir: Path, dates: list[dt.date]) -> Iterator[tuple[dt.date, xr.DataArray]]:
    store = ngcd_days(data_dir)
    for date in dates:
        with store.read(date) as day:
            yield date, day["precipitation"]
