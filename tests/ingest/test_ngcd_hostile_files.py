"""NGCD files and zips that are made to harm."""

import datetime as dt
import io
import sys
import tracemalloc
import zipfile

import h5py
import netCDF4
import pytest

from ingest.ngcd import import_ngcd
from standins.bombs import with_lying_chunk, with_lying_member
from standins.ngcd_files import file_name, ngcd_file, zipped

DATE = dt.date(2025, 1, 1)
NAME = file_name(DATE)


@pytest.fixture(scope="module")
def honest():
    return ngcd_file(DATE)


@pytest.fixture
def give(tmp_path):
    def give(content):
        (tmp_path / "in.zip").write_bytes(content)
        return import_ngcd(tmp_path / "data", [tmp_path / "in.zip"])

    return give


def test_a_member_unpacks_to_no_more_than_it_declares(give):
    content = with_lying_member(zipped({NAME: b"small"}), NAME)
    tracemalloc.start()
    try:
        assert "cannot be read as a NetCDF" in str(give(content))
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("compression", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_compression_that_cannot_be_bounded_is_refused(give, compression):
    assert "deflate" in str(give(zipped({NAME: b"small"}, compression)))


def test_members_may_not_share_their_bytes(give):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
        file.writestr(NAME, bytes(10_000))
        file.filelist *= 10
    assert "overlap" in str(give(content.getvalue()))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has the cap on memory")
def test_a_chunk_that_expands_hugely_does_not_stop_the_next_file(give, honest):
    report = give(zipped({f"a/{NAME}": with_lying_chunk(honest, "RR"), f"b/{NAME}": honest}))
    assert (report.stored, len(report.problems)) == ([DATE], 1)


def test_a_file_cannot_bring_in_another(give, honest, tmp_path):
    (tmp_path / "other.nc").write_bytes(honest)
    with h5py.File(content := io.BytesIO(honest), "r+") as file:
        del file["RR"]
        file["RR"] = h5py.ExternalLink(tmp_path / "other.nc", "RR")
    assert "never followed" in str(give(zipped({NAME: content.getvalue()})))


@pytest.mark.parametrize("name", ["RR", "X", "time"])
def test_what_was_never_written_is_not_archived(give, honest, tmp_path, name):
    with (
        netCDF4.Dataset("honest.nc", memory=honest) as whole,
        netCDF4.Dataset(path := tmp_path / "holes.nc", "w") as file,
    ):
        for dimension in whole.dimensions.values():
            file.createDimension(dimension.name, len(dimension))
        for each in map(whole.variables.get, ("X", "Y", "time", "RR")):
            copy = file.createVariable(each.name, each.dtype, each.dimensions, fill_value=False)
            copy.units = each.units
            if each.name != name:
                copy[:] = each[:].data
    report = give(zipped({NAME: path.read_bytes()}))
    assert not report.stored
    assert f"its {name} was never written" in str(report)
