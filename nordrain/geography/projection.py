"""EPSG:3035, the equal-area projection of NGCD, and the part of the world that it covers."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pyproj import Transformer

CRS = "EPSG:3035"
# The projection's area of use in the EPSG registry, in degrees.
WEST, SOUTH, EAST, NORTH = -35.58, 24.6, 44.83, 84.73

Floats = NDArray[np.float64]


@cache
def transformer() -> Transformer:
    # EPSG:3035 declares northing first, hence always_xy.
    return Transformer.from_crs("EPSG:4326", CRS, always_xy=True)


def project_km(lat: ArrayLike, lon: ArrayLike) -> Floats:
    """Return easting and northing in kilometres, on a last axis of two."""
    x_m, y_m = transformer().transform(np.asarray(lon, float), np.asarray(lat, float))
    return np.stack([x_m, y_m], axis=-1) / 1000


def unproject(xy_km: Floats) -> tuple[Floats, Floats]:
    """Return latitude and longitude in degrees."""
    x_m, y_m = xy_km[..., 0] * 1000, xy_km[..., 1] * 1000
    lon, lat = transformer().transform(x_m, y_m, direction="INVERSE")
    return np.asarray(lat), np.asarray(lon)


def in_europe(lat: ArrayLike, lon: ArrayLike) -> NDArray[np.bool_]:
    lat, lon = np.asarray(lat), np.asarray(lon)
    return (lat >= SOUTH) & (lat <= NORTH) & (lon >= WEST) & (lon <= EAST)
