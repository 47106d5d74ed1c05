"""The 1 km land mask of Europe."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from nordrain import assets

PATH = assets.FOLDER / "land.npz"
FORMAT_VERSION = 1
COAST_MARGIN_KM = 5


def is_land(x_km: NDArray[np.float64], y_km: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Return, as [y][x], which crossings of the two axes lie on land."""
    return _look_up("land", x_km, y_km)


def near_land(x_km: NDArray[np.float64], y_km: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Return, as [y][x], which crossings lie within `COAST_MARGIN_KM` of land."""
    return _look_up("near_land", x_km, y_km)


@cache
def _stored(name: str) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    with np.load(PATH) as file:
        return file[name], file["origin_km"]


def _look_up(name: str, x_km: NDArray[np.float64], y_km: NDArray[np.float64]) -> NDArray[np.bool_]:
    bits, (west_km, south_km) = _stored(name)
    rows = bits.take(np.floor(y_km - south_km).astype(int), axis=0, mode="clip")
    columns = np.floor(x_km - west_km).astype(int)
    return np.unpackbits(rows, axis=1).take(columns, axis=1, mode="clip").view(bool)
