"""Importing a user's files, the checks on every file, and exporting."""

import datetime as dt
import tracemalloc
import zipfile

import numpy as np
import pytest
import rasterio
import xarray as xr
from compliance_checker.cf.cf import CF1_11Check
from compliance_checker.suite import CheckSuite

from ingest.archive import ArchiveError, NoSuchDay, ngcd_days
from ingest.ngcd import export_ngcd, import_ngcd
from ingest.ngcd.entries import MAX_MEMBER_BYTES
from nordrain.errors import InvalidInput
from standins.cds import day_file
from standins.ngcd_files import X_M, Y_M, amounts_mm, file_name, ngcd_file, zipped

DAYS = FIRST, SECOND, THIRD = [dt.date(2025, 1, day) for day in (1, 2, 3)]
RAIN = amounts_mm(FIRST)


@pytest.fixture
def store(tmp_path):
    return ngcd_days(tmp_path / "data")


@pytest.fixture
def give(tmp_path):
    def give(content, name=None):
        path = tmp_path / (name or file_name(FIRST))
        path.write_bytes(content)
        return import_ngcd(tmp_path / "data", [path])

    return give


def with_cell(value_mm):
    values = RAIN.copy()
    values[1000, 500] = value_mm
    return values


@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"values": RAIN[::-1], "y_m": Y_M[::-1]},
        {"values": RAIN[:, ::-1], "x_m": X_M[::-1]},
        {"values": RAIN.T, "dims": ("time", "X", "Y")},
        {"stamp": dt.datetime(2024, 12, 31, 18), "units": "mm", "fill": np.float32(9.97e36)},
    ],
    ids=["plain", "south_first", "east_first", "transposed", "other_conventions"],
)
def test_every_layout_is_stored_alike(give, store, variant):
    assert give(ngcd_file(FIRST, **variant)).ok
    day = store.read(FIRST)
    assert np.array_equal(day.precipitation, RAIN, equal_nan=True)
    assert (day.x == X_M).all()
    assert (day.y == Y_M).all()
    assert day.attrs["period_start"] == "2024-12-31T06:00:00Z"
    assert day.attrs["period_end"] == "2025-01-01T06:00:00Z"


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"stamp": dt.datetime(2024, 12, 31, 6)}, "its time is 2024-12-31 06:00"),
        ({"stamp": dt.datetime(2025, 1, 2, 6)}, "its time is 2025-01-02 06:00"),
        ({"units": "m"}, "units are 'm'"),
        ({"x_m": X_M + 500}, "X is not NGCD's grid"),
        ({"values": RAIN[:10], "y_m": Y_M[:10]}, "1550 x 2020"),
        ({"values": RAIN[::-1]}, "mirrored"),
        ({"values": RAIN[:, ::-1]}, "mirrored"),
        ({"values": np.nan_to_num(RAIN)}, "saved as numbers"),
        ({"fill": np.float32(0)}, "fill value, 0,"),
        ({"values": with_cell(-9999)}, "from -9999"),
        ({"values": with_cell(np.inf)}, "to inf"),
        ({"values": RAIN * np.nan}, "every cell is missing"),
    ],
)
def test_a_faulty_file_is_refused_with_the_reason(give, store, fault, words):
    report = give(ngcd_file(FIRST, **fault))
    assert not report.ok
    assert words in str(report)
    assert file_name(FIRST) in str(report)
    assert store.dates() == []


@pytest.mark.parametrize(
    ("name", "length", "words"),
    [
        (file_name(FIRST), 0, "cannot be read as a NetCDF"),
        (file_name(FIRST), 100_000, "cannot be read as a NetCDF"),
        ("rain.nc", None, "keep their own names"),
        ("NGCD_RR_type2_version_26.03_20250231.nc", None, "not a date"),
        ("download.zip", 100, "damaged or incomplete"),
        ("notes.txt", 100, "Found no NGCD precipitation"),
    ],
)
def test_what_is_no_ngcd_file_is_refused(give, store, name, length, words):
    report = give(day_file(FIRST, "26.03")[:length], name)
    assert not report.ok
    assert words in str(report)
    assert store.dates() == []


def test_folders_zips_and_strays_are_sorted_out(tmp_path, store):
    folder = tmp_path / "mine"
    (folder / "2025").mkdir(parents=True)
    (folder / "2025" / file_name(FIRST, version=None)).write_bytes(day_file(FIRST, "26.03"))
    members = {
        f"ngcd/{file_name(SECOND)}": day_file(SECOND, "26.03"),
        f"__MACOSX/ngcd/._{file_name(SECOND)}": b"resource fork",
        file_name(SECOND, variable="TG"): b"temperature",
    }
    (folder / "more.ZIP").write_bytes(zipped(members, zipfile.ZIP_DEFLATED))

    report = import_ngcd(tmp_path / "data", [folder])
    assert (report.ok, report.stored, len(report.ignored)) == (True, [FIRST, SECOND], 2)
    assert store.info(FIRST)["version"] is None
    assert store.info(SECOND)["source"] == "import"
    assert store.info(SECOND)["path"] == str(folder / "more.ZIP")
    again = import_ngcd(tmp_path / "data", [folder])
    assert (again.ok, again.stored, again.unchanged) == (True, [], [FIRST, SECOND])


def test_older_versions_and_the_other_type_are_refused(give, store):
    names = [file_name(FIRST), file_name(FIRST, "25.09"), file_name(FIRST, method="type_1")]
    report = give(zipped(dict.fromkeys(names, day_file(FIRST, "26.03"))), "all.zip")
    assert (report.stored, len(report.problems)) == ([FIRST], 2)
    assert "version 25.09 may not replace" in str(report)
    assert "never mixed" in str(report)
    assert store.info(FIRST)["file"] == names[0]


def test_a_huge_member_is_not_unpacked(give):
    content = bytearray(zipped({file_name(FIRST): b"small"}))
    size_at = content.index(b"PK\x01\x02") + 24
    content[size_at : size_at + 4] = (MAX_MEMBER_BYTES + 1).to_bytes(4, "little")
    assert "100,000,001 bytes" in str(give(content, "huge.zip"))


def test_a_path_that_does_not_exist_is_named(tmp_path):
    with pytest.raises(InvalidInput, match=r"nowhere\.nc does not exist"):
        import_ngcd(tmp_path, [tmp_path / "nowhere.nc"])


def test_the_export_is_cf_and_missing_days_are_missing(give, tmp_path):
    give(zipped({file_name(day): day_file(day, "26.03") for day in (FIRST, THIRD)}), "two.zip")
    path = tmp_path / "out.nc"
    report = export_ngcd(tmp_path / "data", FIRST, THIRD, path)
    assert (report.written, report.missing) == ([FIRST, THIRD], [SECOND])
    assert "1 day (2025-01-02)" in str(report)

    with xr.open_dataset(path) as file:
        assert file.precipitation.dims == ("time", "y", "x")
        assert file.precipitation.units == "mm"
        assert np.array_equal(file.precipitation[2], amounts_mm(THIRD), equal_nan=True)
        assert file.precipitation[1].isnull().all()
        assert list(file.ngcd_version.values) == ["26.03", "", "26.03"]
        period = np.array(["2025-01-02T06", "2025-01-03T06"], "datetime64[h]")
        assert (file.time_bounds[2] == period).all()
        assert file.time[2] == period[1]
    with rasterio.open(f"netcdf:{path}:precipitation") as raster:
        assert raster.crs.to_epsg() == 3035
        assert tuple(raster.bounds) == (4_000_000, 3_410_000, 5_550_000, 5_430_000)
        assert np.array_equal(raster.read(1), RAIN, equal_nan=True)
    suite = CheckSuite()
    suite.checkers = {"cf": CF1_11Check}
    with suite.load_dataset(str(path)) as file:
        results, crashes = suite.run_all(file, ["cf"])["cf"]
    assert results
    assert not crashes
    assert [result.msgs for result in results if result.value[0] < result.value[1]] == []


def test_an_export_of_nothing_or_to_nowhere_is_an_error(give, tmp_path):
    give(day_file(FIRST, "26.03"))
    with pytest.raises(NoSuchDay, match=r"it holds 1 day \(2025-01-01\)"):
        export_ngcd(tmp_path / "data", SECOND, THIRD, tmp_path / "out.nc")
    with pytest.raises(ArchiveError, match="No such file or directory"):
        export_ngcd(tmp_path / "data", FIRST, FIRST, tmp_path / "nowhere/out.nc")


def test_memory_does_not_grow_with_the_days(tmp_path):
    days = [dt.date(2025, 1, day) for day in range(1, 9)]
    (tmp_path / "in.zip").write_bytes(zipped({file_name(d): day_file(d, "26.03") for d in days}))
    tracemalloc.start()
    try:
        assert import_ngcd(tmp_path, [tmp_path / "in.zip"]).stored == days
        assert export_ngcd(tmp_path, days[0], days[-1], tmp_path / "out.nc").written == days
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 6 * RAIN.nbytes


def test_without_room_the_old_day_and_the_old_export_survive(give, store, start_code, tmp_path):
    give(day_file(FIRST, "25.09"), file_name(FIRST, "25.09"))
    (tmp_path / file_name(FIRST)).write_bytes(day_file(FIRST, "26.03"))
    (tmp_path / "out.nc").write_text("the old export")
    # The kernel then refuses each write part of the way through, as on a full disk.
    code = f"""
import datetime, resource
from ingest.archive import ArchiveError
from ingest.ngcd import export_ngcd, import_ngcd
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
for work in (
    lambda: import_ngcd("{tmp_path}/data", ["{tmp_path / file_name(FIRST)}"]),
    lambda: export_ngcd("{tmp_path}/data", {FIRST!r}, {FIRST!r}, "{tmp_path}/out.nc"),
):
    try:
        work()
    except ArchiveError as error:
        print(error, flush=True)
"""
    child = start_code(code)
    assert (child.wait(), child.log.count("free space")) == (0, 2)
    assert not list(tmp_path.rglob("*.part"))
    assert (tmp_path / "out.nc").read_text() == "the old export"
    assert np.array_equal(store.read(FIRST).precipitation, amounts_mm(FIRST, "25.09"), True)
    assert give(day_file(FIRST, "26.03")).stored == [FIRST]
