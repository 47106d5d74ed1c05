"""The archive's NGCD days as one CF-NetCDF file, written a day at a time."""

import datetime as dt
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import netCDF4
import numpy as np
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from ingest.archive import NgcdDays, NoSuchDay, ngcd_days
from ingest.archive.errors import writing_to
from ingest.ngcd.product import CREDIT, LONG_NAME, day_dataset, days_between
from ingest.ngcd.reports import ExportReport
from ingest.ngcd_amounts import GRID
from ingest.wording import describe_days
from nordrain.files import replacing
from nordrain.formats import FORMATS

_CHUNK = (1, GRID.shape[0] // 4, GRID.shape[1] // 5)


def export_ngcd(data_dir: Path, start: dt.date, end: dt.date, path: Path) -> ExportReport:
    """Write `precipitation(time, y, x)` for every day from `start` to `end`.

    A day that the archive lacks is missing in the file, and listed in the report. Raises NoSuchDay
    if it lacks them all. `path` is replaced only by a whole file.
    """
    days, store, path = days_between(start, end), ngcd_days(data_dir), Path(path)
    if not any(day in store for day in days):
        raise NoSuchDay(
            f"The archive has no NGCD from {start} to {end}; it holds "
            f"{describe_days(store.dates())}. Ingest or import these days first."
        )
    template = _template(start)
    with _new_file(path) as file:
        _define(file, template, len(days))
        file.source = f"NGCD, {store.method()}"
        written = [day for index, day in enumerate(days) if _add_day(file, index, store, day)]
    return ExportReport(path, written, sorted(set(days) - set(written)))


@contextmanager
def _new_file(path: Path) -> Iterator[netCDF4.Dataset]:
    with writing_to(path), replacing(path) as aside:
        aside.touch()  # names a missing folder, which HDF5 reports as a lack of permission
        try:
            with NETCDF4_PYTHON_LOCK, netCDF4.Dataset(aside, "w") as file:
                yield file
        except RuntimeError as error:  # how netCDF4 reports a full disk
            raise OSError(str(error)) from error


def _template(first: dt.date) -> bytes:
    """An empty map of the first day as the library writes it, to take the CF metadata from."""
    blank = day_dataset(first)
    blank = blank.rename(precipitation="mean_mm").assign_attrs(model="", seed=0, warnings=[])
    return bytes(FORMATS["netcdf"].write(blank))


def _define(file: netCDF4.Dataset, template_content: bytes, day_count: int) -> None:
    with netCDF4.Dataset("template.nc", memory=template_content) as template:
        for name in ("Conventions", "history", "nordrain_format_version", "resolution_km"):
            file.setncattr(name, template.getncattr(name))
        file.setncatts({"title": LONG_NAME, "credits": CREDIT})
        for name, dimension in template.dimensions.items():
            file.createDimension(name, day_count if name == "time" else dimension.size)
        for name in ("time", "time_bounds", "y", "x", "crs"):
            like = template[name]
            file.createVariable(name, like.dtype, like.dimensions).setncatts(like.__dict__)
        for name in ("y", "x"):
            file[name][:] = template[name][:]
        first_bounds = template["time_bounds"][:]
        bounds = first_bounds + np.diff(first_bounds) * np.arange(day_count)[:, None]
        file["time_bounds"][:], file["time"][:] = bounds, bounds[:, 1]

        attributes = template["mean_mm"].__dict__ | {"long_name": LONG_NAME}
        file.createVariable(
            "precipitation",
            "f4",
            ("time", "y", "x"),
            fill_value=attributes.pop("_FillValue"),
            chunksizes=_CHUNK,
            compression="zlib",
            complevel=1,
            shuffle=False,
        ).setncatts(attributes)
    versions = file.createVariable("ngcd_version", str, ("time",))
    versions.long_name = "NGCD version of the day, empty if the day is missing"


def _add_day(file: netCDF4.Dataset, index: int, store: NgcdDays, day: dt.date) -> bool:
    try:
        dataset = store.read(day)
    except NoSuchDay:
        file["ngcd_version"][index] = ""
        return False
    with dataset:
        info = dataset.attrs["info"]
        file["precipitation"][index] = dataset["precipitation"].values
    suffix = " provisional" if info["provisional"] else ""
    file["ngcd_version"][index] = f"{info['version'] or 'unstated'}{suffix}"
    return True
