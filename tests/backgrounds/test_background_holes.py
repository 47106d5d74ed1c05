"""Files that hold less than they declare. What was in memory must never stand in for the rest."""

import io
import zlib

import h5py
import netCDF4
import numpy as np
import pytest

from nordrain import InvalidInput
from nordrain.gauges import read_background

SIDE = 40
AXES = {"time": [24, 48], "lat": np.linspace(58, 63, SIDE), "lon": np.linspace(8, 16, SIDE)}
DATE = "2025-12-03"


def without_fill(amount_mm=3, lacking=(), part=np.s_[:], steps=2, format="NETCDF4", **storage):
    """As CDO writes, but only `part` of the amounts, and no values for the names in `lacking`."""
    file = netCDF4.Dataset("holes.nc", "w", memory=0, format=format)
    file.set_fill_off()
    for name, values in AXES.items():
        file.createDimension(name, steps if name == "time" else SIDE)
        axis = file.createVariable(name, "f8", (name,))
        if name not in lacking:
            axis[:] = values
    file["time"].units = "hours since 2025-12-01 06:00"
    file.createVariable("crs", "i4").grid_mapping_name = "latitude_longitude"
    file.createVariable("snow", "f4", tuple(AXES))
    rain = file.createVariable("rr", "f4", tuple(AXES), **storage)
    rain.setncatts({"units": "mm/day", "grid_mapping": "crs"})
    if "rr" not in lacking:
        rain[part] = amount_mm
    return bytes(file.close())


@pytest.mark.parametrize("storage", [{}, {"chunksizes": (1, 7, 7)}, {"steps": None}])
def test_holes_in_what_is_not_read_do_no_harm(storage):
    assert read_background(without_fill(**storage), date=DATE).amount_mm == pytest.approx(3)


@pytest.mark.parametrize(
    ("name", "spoilt"),
    [
        *((name, {"lacking": [name]}) for name in ("rr", *AXES)),
        ("rr", {"lacking": ["rr"], "chunksizes": (1, 7, 7)}),
        ("rr", {"part": np.s_[:, :30], "chunksizes": (1, 7, 7)}),
    ],
)
def test_what_was_never_written_is_refused(name, spoilt):
    with pytest.raises(InvalidInput, match=f"'{name}' was never written"):
        read_background(without_fill(**spoilt), date=DATE)


def test_a_step_that_the_amounts_do_not_reach_is_missing():
    with pytest.raises(InvalidInput, match=r"Every cell .* is missing"):
        read_background(without_fill(part=0, steps=None), date=DATE)


@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA"])
@pytest.mark.parametrize("steps", [2, None])
def test_a_classic_file_that_lacks_its_last_value_is_refused(format, steps):
    content = without_fill(format=format, steps=steps)
    end = content.rindex(np.array(3, ">f4").tobytes())
    with pytest.raises(InvalidInput, match="cut short"):
        read_background(content[:end], date=DATE)


def test_a_chunk_that_unpacks_short_shows_nothing_of_the_file_before():
    storage = {"chunksizes": (1, SIDE, SIDE), "compression": "zlib", "shuffle": False}
    with h5py.File(short := io.BytesIO(without_fill(**storage)), "r+") as file:
        file["rr"].id.write_direct_chunk((1, 0, 0), zlib.compress(bytes(4)))
    read_background(without_fill(77, **storage), date=DATE)
    try:
        amount_mm = read_background(short.getvalue(), date=DATE, on_invalid="drop").amount_mm
    except InvalidInput as error:
        assert "damaged" in str(error)  # newer versions of HDF5 notice
    else:
        assert not np.isclose(amount_mm, 77).any()
