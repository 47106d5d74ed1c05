"""A user's own heights, from any raster that GDAL reads."""

import hashlib
import warnings
from pathlib import Path

import numpy as np
import rasterio
import torch
from numpy.typing import NDArray
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.transform import Affine
from rasterio.vrt import WarpedVRT
from rasterio.warp import Resampling, transform_bounds

from nordrain.errors import InvalidInput
from nordrain.geography import land, projection
from nordrain.geography.terrain import Terrain, mark_sea

HIGHEST_M = 6000

Extent = tuple[int, int, int, int]


def warp(
    raster: rasterio.DatasetReader, crs: object, extent_km: Extent, spacing_km: int
) -> NDArray[np.float32]:
    """Resample onto EPSG:3035, south first. Cells that the raster lacks are NaN."""
    west, south, east, north = extent_km
    with WarpedVRT(
        raster,
        src_crs=crs,
        crs=projection.CRS,
        transform=Affine(spacing_km * 1000, 0, west * 1000, 0, -spacing_km * 1000, north * 1000),
        width=(east - west) // spacing_km,
        height=(north - south) // spacing_km,
        dtype="float32",
        nodata=np.nan,
        resampling=Resampling.bilinear,
        tolerance=0.01,
    ) as warped:
        return warped.read(1)[::-1] * raster.scales[0] + raster.offsets[0]


def read_terrain(path: Path) -> Terrain:
    """Read heights in metres from a single-band GeoTIFF or NetCDF file, onto 1 km cells."""
    try:
        with (
            warnings.catch_warnings(category=NotGeoreferencedWarning, action="ignore"),
            rasterio.open(path) as raster,
        ):
            if raster.count != 1:
                raise InvalidInput(
                    f"The terrain file {path} must hold exactly one band of heights."
                )
            crs = raster.crs or _assume_degrees(raster, path)
            extent_km = _extent_km(raster.bounds, crs)
            if extent_km[0] >= extent_km[2] or extent_km[1] >= extent_km[3]:
                raise InvalidInput(f"The terrain file {path} lies outside Europe.")
            height_m = warp(raster, crs, extent_km, 1)
    except RasterioError as error:
        raise InvalidInput(f"The terrain file {path} cannot be read: {error}") from error

    west, south, east, north = extent_km
    is_land = land.is_land(np.r_[west:east] + 0.5, np.r_[south:north] + 0.5)
    if (np.abs(height_m[is_land]) > HIGHEST_M).any():
        raise InvalidInput(
            f"The terrain file {path} has heights beyond {HIGHEST_M} m. "
            "Give them in metres, and declare the file's no-data value."
        )
    height_m = mark_sea(height_m, is_land)
    checksum = hashlib.sha256(repr(extent_km).encode() + height_m.tobytes()).hexdigest()[:8]
    credit = "Terrain: the operator's own raster. Land mask: NOAA GLOBE"
    return Terrain(torch.from_numpy(height_m), (west, south), 1, credit, checksum)


def _assume_degrees(raster: rasterio.DatasetReader, path: Path) -> str:
    """CF lets a NetCDF file on latitude and longitude leave its projection out."""
    on_degrees = raster.driver == "netCDF" and np.abs(raster.bounds).max() <= 360
    if not on_degrees or raster.transform.is_identity:
        raise InvalidInput(f"The terrain file {path} names no projection. Save it with one.")
    return "EPSG:4326"


def _extent_km(bounds: rasterio.coords.BoundingBox, crs: object) -> Extent:
    west, south, east, north = transform_bounds(crs, "EPSG:4326", *bounds)
    # A global raster's own corners have no place in this projection.
    west, south = max(west, projection.WEST), max(south, projection.SOUTH)
    east, north = min(east, projection.EAST), min(north, projection.NORTH)
    if west >= east or south >= north:
        return (0, 0, 0, 0)
    west, south, east, north = (
        round(metres / 1000)
        for metres in transform_bounds("EPSG:4326", projection.CRS, west, south, east, north)
    )
    return west, south, east, north
