"""Real rain on tiles of 60 x 60 km at 2 km, as tasks."""

from __future__ import annotations

import datetime as dt
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
import xarray as xr
from torch import Tensor

from ingest.archive import ngcd_days
from nordrain.errors import InvalidInput
from nordrain.geography.projection import project_km
from nordrain.neural_process.lattice import Lattice
from trainer.experiments.tasks.fields import SQUARE, as_readings
from trainer.experiments.tasks.task import CPU, Task

if TYPE_CHECKING:
    from jaxtyping import Float

SIDE_KM, CELL_KM = 60, 2
DATES = [dt.date(2018, 1, 1) + dt.timedelta(day) for day in range(365)]
CENTRE_LAT_LON = (60.5, 15.0)
"""Ours: inland Sweden, in Dalarna. The thesis does not say where its tile lies."""


def archive_tiles(data_dir: Path) -> Float[Tensor, "tile y x"] | None:
    """Return one tile on every day of the thesis's year, or None if the archive lacks a day."""
    store = ngcd_days(data_dir)
    if not all(date in store for date in DATES):
        return None
    x_m, y_m = 1000 * project_km(*CENTRE_LAT_LON).reshape(2).round()
    tiles = []
    for date in DATES:
        with store.read(date) as day:
            near = {"x": abs(day.x - x_m) < 500 * SIDE_KM, "y": abs(day.y - y_m) < 500 * SIDE_KM}
            tiles.append(day.precipitation.isel(near).transpose("y", "x").to_numpy())
    return _cut(np.stack(tiles), "The NGCD archive")


def field_tiles(path: Path) -> Float[Tensor, "tile y x"]:
    """Cut up a NetCDF file's one variable of daily millimetres by `y` and `x`, 1,000 m apart."""
    cure = "Give a NetCDF file with one variable of daily millimetres, by y and x at 1,000 m."
    try:
        dataset = xr.load_dataset(path, engine="netcdf4")
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{path} cannot be read: {error}. {cure}") from error
    fields = [each for each in dataset.data_vars.values() if {"y", "x"} <= set(each.dims)]
    if len(fields) != 1:
        raise InvalidInput(f"{path} has {len(fields)} variables by y and x. {cure}")
    if not all(np.allclose(abs(np.diff(dataset[axis])), 1000, atol=1) for axis in "xy"):
        raise InvalidInput(f"The cells of {path} are not 1,000 m apart. {cure}")
    amount_mm = fields[0].transpose(..., "y", "x").to_numpy()
    return _cut(amount_mm.reshape(-1, *amount_mm.shape[-2:]), str(path))


def as_tasks(tiles: Float[Tensor, "tile y x"]) -> Task:
    """Draw each tile's context and targets from its cells."""
    side = SIDE_KM // CELL_KM
    xy_km = Lattice(CELL_KM, 0, 0, side, side).centres_km(CPU).flatten(0, 1)
    cells = torch.rand(len(tiles), side**2).argsort()[:, : SQUARE.points]
    return SQUARE.split(xy_km[cells], as_readings(tiles.flatten(1).gather(1, cells)))


def _cut(days_mm: np.ndarray, name: str) -> Float[Tensor, "tile y x"]:
    """Return the whole tiles that have no gaps, with every second cell."""
    amount_mm = torch.tensor(days_mm, dtype=torch.float32)
    tiles = amount_mm[:0]
    if min(amount_mm.shape[1:]) >= SIDE_KM:
        tiles = amount_mm.unfold(1, SIDE_KM, SIDE_KM).unfold(2, SIDE_KM, SIDE_KM).flatten(0, 2)
    tiles = tiles[(tiles.isfinite() & (tiles >= 0)).all(dim=(1, 2))]
    if len(tiles) < 2:
        raise InvalidInput(f"{name} holds fewer than two tiles of {SIDE_KM} km without gaps.")
    return tiles[:, ::CELL_KM, ::CELL_KM]
