"""Cloud-optimised GeoTIFF, built in memory.

GDAL's COG driver may put overviews in a temporary file, and a caller's data must not reach the
disk. Copying a raster that already has overviews gives the same layout without one.
"""

import math

import numpy as np
import rasterio
import rasterio.shutil
import xarray as xr
from rasterio.enums import Resampling
from rasterio.io import DatasetWriter, MemoryFile

from nordrain.formats.contents import Band, bands, corner_and_step_m, tags

_TILE_CELLS = 256
_TILE_MULTIPLE = 16


def write(dataset: xr.Dataset) -> bytes:
    layers = bands(dataset, "y", "x")
    height, width = layers[0].values.shape
    west_m, north_m, step_m = corner_and_step_m(dataset)
    profile = {
        "width": width,
        "height": height,
        "count": len(layers),
        "dtype": "float32",
        "nodata": np.nan,
        "crs": dataset.attrs["crs"],
        "transform": rasterio.Affine(step_m, 0, west_m, 0, -step_m, north_m),
    }
    with rasterio.open("", "w", driver="MEM", **profile) as raster, MemoryFile() as file:
        raster.update_tags(**tags(dataset))
        for index, band in enumerate(layers, start=1):
            _add_band(raster, index, band)
        halvings = math.ceil(math.log2(max(height, width) / _TILE_CELLS))
        # Not averaged: a mean of quantiles or of Gamma parameters describes no place.
        raster.build_overviews([2**n for n in range(1, halvings + 1)], Resampling.nearest)
        rasterio.shutil.copy(
            raster,
            file.name,
            driver="GTiff",
            copy_src_overviews=True,
            tiled=True,
            blockxsize=_tile_cells(width),
            blockysize=_tile_cells(height),
            compress="deflate",
            zlevel=1,
        )
        return file.read()


def _add_band(raster: DatasetWriter, index: int, band: Band) -> None:
    raster.write(band.values, index)
    raster.set_band_description(index, band.name)
    raster.set_band_unit(index, band.units)
    raster.update_tags(index, field=band.field, long_name=band.long_name, **band.level)


def _tile_cells(cells: int) -> int:
    """A tile holds every band, so a full one for a small grid of many members would be huge."""
    return min(_TILE_CELLS, math.ceil(cells / _TILE_MULTIPLE) * _TILE_MULTIPLE)
