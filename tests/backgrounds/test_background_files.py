import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import h5py
import netCDF4
import numpy as np
import pytest
from model_grids import DATE, as_netcdf, assert_is_the_day, daily, era5, read

from nordrain import InvalidInput, Limits, TooLarge
from nordrain.backgrounds.netcdf import open_netcdf
from nordrain.gauges import Background, read_background


@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF3_64BIT", "NETCDF4_CLASSIC"])
def test_a_file_is_known_by_its_content_and_must_be_whole(format, tmp_path):
    content, path = as_netcdf(daily(), format=format), tmp_path / "forecast.bin"
    path.write_bytes(content)
    for source in (content, path, str(path)):
        assert_is_the_day(read_background(source))
    assert len(read_background(as_netcdf(daily()[:2, :2], format=format))) == 4
    for size in (4, 100, len(content) - 600):
        path.write_bytes(content[:size])
        with pytest.raises(InvalidInput, match="cut short"):
            read_background(path)


def test_a_file_is_let_go_whether_or_not_it_opens():
    whole = as_netcdf(daily(), format="NETCDF3_CLASSIC")
    broken = whole[:100]
    before = sys.getrefcount(whole), sys.getrefcount(broken)
    with open_netcdf(whole):
        pass
    with pytest.raises(InvalidInput), open_netcdf(broken):
        pass
    gc.collect()
    assert (sys.getrefcount(whole), sys.getrefcount(broken)) == before


def test_a_damaged_header_is_refused():
    head, _, tail = as_netcdf(daily()).rpartition(b"OHDR")
    with pytest.raises(InvalidInput, match="damaged"):
        read_background(head + b"XXXX" + tail)


@pytest.mark.parametrize(("start", "cure"), [(b"GRIB", "Convert"), (b"PK\x03\x04", "Unpack")])
def test_other_downloads_are_named(start, cure):
    with pytest.raises(InvalidInput, match=cure):
        read_background(start + bytes(100))


def unwritten(path, lat, lon, hours=24, chunks=(1, 100, 100)):
    """A small file, since none of its amounts is stored."""
    with netCDF4.Dataset(path, "w") as file:
        for name, values in {"time": np.arange(hours) * 24 / hours, "lat": lat, "lon": lon}.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", (name,))[:] = values
        file["time"].units = "hours since 2025-12-02 07:00"
        file.createVariable("rr", "f4", ("time", "lat", "lon"), chunksizes=chunks).units = "mm/h"
    return path


@pytest.mark.parametrize(
    ("side", "chunks", "message"),
    [
        (20_000, (1, 100, 100), "400,000,000 cells around Europe: the limit .* is 10,000,000"),
        (1000, (1, 1, 1), "chunks in the day"),
        (3000, (24, 3000, 3000), "bytes in one chunk"),
        (3000, (24, 100, 100), "values in the day's chunks"),
    ],
)
def test_huge_grids_are_refused_before_they_are_read(tmp_path, side, chunks, message):
    path = unwritten(tmp_path / "big.nc", *np.linspace((55, 5), (65, 25), side).T, chunks=chunks)
    with pytest.raises(TooLarge, match=message):
        read_background(path)


@pytest.mark.parametrize(
    ("name", "count"), [("max_background_cells", 17 * 33), ("max_background_values", 25 * 17 * 33)]
)
def test_the_limits_can_be_set(name, count):
    for take in (read, Background.from_grid):
        assert_is_the_day(take(era5(), limits=Limits(**{name: count})))
        with pytest.raises(TooLarge, match=name):
            take(era5(), limits=Limits(**{name: count - 1}))


def test_a_huge_axis_is_refused(tmp_path):
    with netCDF4.Dataset(tmp_path / "long.nc", "w") as file:
        file.createDimension("time", 2**31)
        file.createVariable("time", "f8", ("time",), chunksizes=(10,))
    with pytest.raises(TooLarge, match="limit is 2,000,000"):
        read_background(tmp_path / "long.nc")


def test_only_europe_is_read_and_unwritten_cells_are_missing(tmp_path):
    # In all, this has more cells than the limit.
    lat, lon = np.r_[-60:0:0.01, 60:62:0.25], np.r_[20:22:0.25, 100:300:0.05]
    with netCDF4.Dataset(path := unwritten(tmp_path / "globe.nc", lat, lon), "a") as file:
        file["rr"][:, -4:, :8] = 0.5
    assert read_background(path).amount_mm.tolist() == [12] * 32


def link(file, other):
    file["precipitation"] = h5py.ExternalLink(other, "precipitation")


def raw_storage(file, other):
    file.create_dataset("precipitation", daily().shape, "u1", external=other)


def virtual(file, other):
    layout = h5py.VirtualLayout(daily().shape, "f8")
    layout[:] = h5py.VirtualSource(other, "precipitation", daily().shape)
    file.create_virtual_dataset("precipitation", layout)


def link_in_a_group(file, other):
    link(file.create_group("inner"), other)


@pytest.mark.parametrize("point_at", [link, raw_storage, virtual, link_in_a_group])
def test_a_file_cannot_bring_in_another(tmp_path, point_at):
    daily().to_netcdf(other := tmp_path / "other.nc")
    daily().coords.to_dataset().to_netcdf(path := tmp_path / "upload.nc")
    with h5py.File(path, "a") as file:
        point_at(file, str(other))
    with pytest.raises(InvalidInput, match=r"never followed|has a group"):
        read_background(path.read_bytes())


def test_a_projection_cannot_bring_in_a_file(tmp_path):
    (other := tmp_path / "definitions").write_text("<mine> +proj=longlat +datum=WGS84 <>")
    grid = daily().rename(latitude="y", longitude="x")
    assert_is_the_day(read(grid.assign_attrs(proj4="+proj=longlat +datum=WGS84")))
    for text in (f"+init={other}:mine", f"+proj=longlat +R=6371000 +nadgrids={other}"):
        with pytest.raises(InvalidInput, match="names another file"):
            read(grid.assign_attrs(proj4=text))


@pytest.mark.filterwarnings("ignore:.*multiple fill values")
@pytest.mark.parametrize("name", ["scale_factor", "missing_value", "units"])
@pytest.mark.parametrize("value", ["much", [1.0, 2.0]])
def test_a_senseless_attribute_is_an_error_or_harmless(tmp_path, name, value):
    era5().to_netcdf(path := tmp_path / "odd.nc")
    with netCDF4.Dataset(path, "a") as file:
        file["tp"].setncattr(name, value)
    if name == "missing_value" and value != "much":
        assert_is_the_day(read_background(path))
    else:
        with pytest.raises(InvalidInput, match=name):
            read_background(path)


def test_threads_read_side_by_side():
    content = as_netcdf(era5())
    with ThreadPoolExecutor(4) as pool:
        for background in pool.map(lambda _: read_background(content, date=DATE), range(12)):
            assert_is_the_day(background)


def test_the_date_may_be_text_as_it_may_for_gauges():
    assert read_background(as_netcdf(era5()), date=str(DATE)).date == DATE
