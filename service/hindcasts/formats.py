"""The files that a hindcast job can answer with."""

from typing import NamedTuple

from nordrain.formats import FORMATS


class Download(NamedTuple):
    suffix: str
    """Of the hindcast's output."""
    media_type: str
    file_name: str


DOWNLOADS = {
    "netcdf": Download(".nc", FORMATS["netcdf"].media_type, "rain.nc"),
    "zarr": Download(".zarr", "application/zip", "rain.zarr.zip"),
    "csv": Download(".csv", FORMATS["csv"].media_type, "rain.csv"),
    "parquet": Download(".parquet", "application/vnd.apache.parquet", "rain.parquet"),
}
