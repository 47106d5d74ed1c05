"""Made-up NGCD files: the real grid, names and attributes, with synthetic rain."""

import datetime as dt
import io
import tempfile
import zipfile
from functools import cache, lru_cache
from pathlib import Path

import netCDF4
import numpy as np
from matplotlib.path import Path as Outline
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from nordrain.geography.projection import project_km, unproject

X_M = np.arange(4_000_500, 5_550_000, 1000, dtype=float)
Y_M = np.arange(5_429_500, 3_410_000, -1000, dtype=float)
FILL = np.float32(-999.99)
PROJ4 = "+proj=laea +lat_0=52 +lon_0=10 +x_0=4321000 +y_0=3210000 +ellps=GRS80 +units=m +no_defs"
# Roughly round Norway, Sweden and Finland, as latitude and longitude.
OUTLINE = [
    (58, 6), (62, 4.7), (65, 11), (68.3, 13), (70.3, 18.5), (71.1, 26), (70.4, 31.2), (68, 29.5),
    (62.9, 31.5), (60.4, 27.7), (59.8, 22), (63, 21), (65, 24.5), (65.2, 22.5), (62, 18),
    (59.7, 19.2), (56.2, 16.6), (55.3, 13), (59, 10.5),
]  # fmt: skip


def file_name(date, version="26.03", method="type_2", variable="RR"):
    stated = f"_version_{version}" if version else ""
    return f"NGCD_{variable}_{method.replace('_', '')}{stated}_{date:%Y%m%d}.nc"


@cache
def covered():
    """Where a file has amounts, north first."""
    centres_km = np.stack(np.meshgrid(X_M[::10], Y_M[::10]), axis=-1).reshape(-1, 2) / 1000
    inside = Outline(project_km(*np.transpose(OUTLINE))).contains_points(centres_km)
    return inside.reshape(202, 155).repeat(10, axis=0).repeat(10, axis=1)


@lru_cache(maxsize=4)
def amounts_mm(date, version="26.03"):
    """The day's field, north first, NaN where missing. It differs by date and by version."""
    rng = np.random.default_rng([date.toordinal(), int(float(version or 0) * 100)])
    # A sum of waves, from fronts down to showers, in steps of 0.1 mm.
    length_km = np.geomspace(400, 3, 24)
    height_mm = 3 * (length_km / 400) ** 0.5
    across, down = (
        np.cos(axis_m[:, None] / 1000 / length_km + rng.uniform(0, 7, 24)).astype("f4")
        for axis_m in (X_M, Y_M)
    )
    field_mm = (down * height_mm.astype("f4")) @ across.T + 1.5
    field_mm = np.where(covered(), field_mm.clip(0).round(1), np.float32("nan"))
    field_mm.flags.writeable = False
    return field_mm


def ngcd_file(
    date,
    version="26.03",
    *,
    values=None,
    x_m=X_M,
    y_m=Y_M,
    dims=("time", "Y", "X"),
    stamp=None,
    units="kg/m^2",
    fill=FILL,
    full_size=False,
):
    """Return a file's content. The keywords spoil or vary it.

    `full_size` adds the 2-D latitudes and longitudes that make up most of a real file.
    """
    values = amounts_mm(date, version) if values is None else values
    stamp = stamp or dt.datetime.combine(date, dt.time(6))
    packing = {"compression": "zlib", "complevel": 1, "shuffle": False}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "day.nc")
        with NETCDF4_PYTHON_LOCK, netCDF4.Dataset(path, "w") as file:
            time_units = "days since 1900-01-01 00:00:00"
            for name, axis, axis_units in (
                ("X", x_m, "meters"),
                ("Y", y_m, "meters"),
                ("time", [netCDF4.date2num(stamp, time_units)], time_units),
            ):
                file.createDimension(name, len(axis))
                file.createVariable(name, "f8", (name,)).units = axis_units
                file[name][:] = axis
            file.createVariable("projection_laea", "i4").proj4 = PROJ4
            rain = file.createVariable("RR", "f4", dims, fill_value=fill, **packing)
            rain.setncatts({"units": units, "standard_name": "precipitation_amount"})
            rain.set_auto_mask(False)
            rain[0] = np.where(np.isnan(values), fill, values)
            for name, degrees in _degrees().items() if full_size else ():
                file.createVariable(name, "f4", ("Y", "X"), **packing)
                file[name][:] = degrees.round(4)
        return path.read_bytes()


def zipped(members, compression=zipfile.ZIP_STORED):
    """Return a zip of `members`, a mapping from name to content."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as file:
        for name, member in members.items():
            file.writestr(name, member)
    return content.getvalue()


@cache
def _degrees():
    lat, lon = unproject(np.stack(np.meshgrid(X_M, Y_M), axis=-1) / 1000)
    return {"lat": lat, "lon": lon}
