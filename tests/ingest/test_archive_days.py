import copy
import datetime as dt
import json
import signal
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr
from scipy.stats import gamma

from ingest.archive import (
    ArchiveError,
    DamagedDay,
    DayStore,
    NoSuchDay,
    RefusedDay,
    analysis_days,
    ngcd_days,
)
from nordrain import Downscaler
from nordrain.formats import FORMATS

DAY = dt.date(2025, 12, 31)


def uniform(value):
    """Nine tiles."""
    return xr.Dataset({"mean_mm": (("y", "x"), np.full((1100, 1100), value, "f4"))})


@pytest.fixture
def in_child(start_code, tmp_path):
    preamble = f"""
import datetime, os, signal, numpy as np, xarray as xr
from ingest.archive import analysis_days
store, day = analysis_days({str(tmp_path)!r}), {DAY!r}
def publish(value):
    values = np.full((1100, 1100), value, "f4")
    store.publish(day, xr.Dataset({{"mean_mm": (("y", "x"), values)}}), {{"revision": value}})
"""
    return lambda code: start_code(preamble + code)


@pytest.fixture
def store(tmp_path):
    store = analysis_days(tmp_path)
    store.publish(DAY, uniform(1), {"revision": 1})
    return store


@pytest.fixture(scope="module")
def grid():
    gauges = pd.DataFrame({"lat": [60.2, 60.9], "lon": [24.9, 24], "precipitation_mm": [3.2, 0]})
    fields = ["wet_probability", "gamma_shape", "gamma_scale_mm", "nearest_gauge_km"]
    return Downscaler.load().grid(gauges, date=DAY, fields=fields)


def test_a_map_comes_back_with_its_labels_and_record(tmp_path, grid):
    info = {"revision": 2, "final": False, "sources": {"fmi": 2}, "note": "Ørsta"}
    store = analysis_days(tmp_path)
    store.publish(DAY, grid, info)

    assert grid.wet_probability.isnull().any()
    assert store.info(DAY) == info
    with store.read(DAY) as stored:
        xr.testing.assert_allclose(stored, grid, rtol=2.5e-4)
        expected = grid.copy(data={name: stored[name].values for name in grid})
        assert FORMATS["json"].write(stored) == FORMATS["json"].write(expected)
        expected = expected.assign_attrs(info=info, nordrain_format_version=1)
        xr.testing.assert_identical(stored, expected)


def test_rounding_shrinks_a_map_and_moves_no_product_by_a_thousandth(tmp_path, grid):
    def products(day):
        wet, shape, scale_mm = (
            day[name].values.astype(float)
            for name in ("wet_probability", "gamma_shape", "gamma_scale_mm")
        )
        amount = gamma(shape, scale=scale_mm)
        quantiles_mm = [amount.ppf(np.maximum(1 - (1 - q) / wet, 0)) for q in (0.05, 0.5, 0.99)]
        exceedances = [wet * amount.sf(mm) for mm in (1, 10, 50)]
        return [wet * amount.mean(), *quantiles_mm, *exceedances]

    store, exact = analysis_days(tmp_path), DayStore(tmp_path / "exact")
    for each in (store, exact):
        each.publish(DAY, grid, {})
    assert store.path(DAY).stat().st_size < 0.7 * exact.path(DAY).stat().st_size
    with store.read(DAY) as stored:
        np.testing.assert_allclose(products(stored), products(grid), rtol=1e-3, atol=1e-9)


def test_a_day_without_gauges_is_stored(store):
    day = uniform(2).assign_coords(gauge_x=("gauge", np.empty(0)))
    store.publish(DAY, day, {})
    xr.testing.assert_equal(store.read(DAY), day)


def test_days_are_listed_in_order_and_removed(store):
    others = [dt.date(2026, 1, 1), dt.date(1961, 1, 1)]
    for day in others:
        store.publish(day, uniform(0), {})
    assert store.dates() == sorted([DAY, *others])
    store.remove(DAY)
    store.remove(DAY)
    assert store.dates() == sorted(others)
    for look in (store.read, store.info):
        with pytest.raises(NoSuchDay, match="2025-12-31"):
            look(DAY)


def test_reading_creates_nothing(tmp_path):
    assert analysis_days(tmp_path / "new").dates() == []
    assert not (tmp_path / "new").exists()


def test_zarr_itself_opens_a_day(store):
    with zarr.storage.ZipStore(store.path(DAY)) as file:
        array = zarr.open_group(file, mode="r")["mean_mm"]
        assert array.nchunks == 9
        assert (array[:] == 1).all()


def test_an_open_day_outlives_replacement_and_removal_by_another_process(store, in_child):
    with store.read(DAY) as old:
        assert old.mean_mm[0, 0] == 1
        assert in_child("publish(2); store.remove(day); publish(3)").wait() == 0
        for view in (copy.deepcopy(old), old):
            assert (view.mean_mm.values == 1).all()
            assert view.attrs["info"] == {"revision": 1}
    assert (store.read(DAY).mean_mm == 3).all()


def test_a_closed_day_is_not_reopened_from_its_successor(store):
    with store.read(DAY) as old:
        store.publish(DAY, uniform(2), {})
    with pytest.raises(ValueError, match="closed"):
        old.load()


def test_readers_never_see_a_mix_while_another_process_writes(store, in_child):
    writer, seen = in_child("for value in range(2, 30): publish(value)"), set()
    while writer.poll() is None:
        with store.read(DAY) as day:
            revision = day.attrs["info"]["revision"]
            assert (day.mean_mm.values == revision).all()
        seen.add(revision)
    assert writer.wait() == 0
    assert len(seen) > 1


def test_a_writer_killed_half_way_leaves_the_old_day_and_no_lock(store, in_child):
    code = """
def die_half_way(descriptor):
    os.truncate(descriptor, os.fstat(descriptor).st_size // 2)
    os.kill(os.getpid(), signal.SIGKILL)
os.fsync = die_half_way
publish(2)
"""
    assert in_child(code).wait() == -signal.SIGKILL
    assert len(list(store.path(DAY).parent.iterdir())) == 2
    assert store.dates() == [DAY]
    assert (store.read(DAY).mean_mm == 1).all()

    store.publish(DAY, uniform(2), {})
    assert list(store.path(DAY).parent.iterdir()) == [store.path(DAY)]


def test_the_lock_makes_revisions_count(store, tmp_path):
    def revise(_):
        own = analysis_days(tmp_path)
        with own.locked():
            own.publish(DAY, uniform(0), {"revision": own.info(DAY)["revision"] + 1})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(revise, range(8)))
    assert store.info(DAY) == {"revision": 9}


def test_a_damaged_tile_is_an_error_and_only_for_windows_that_touch_it(store):
    path = store.path(DAY)
    with zipfile.ZipFile(path) as file:
        tile = file.getinfo("mean_mm/c/2/2")
    content = bytearray(path.read_bytes())
    content[tile.header_offset + len(tile.FileHeader()) + 12] ^= 0xFF
    path.write_bytes(content)
    with store.read(DAY) as day:
        assert (day.mean_mm[:100, :100] == 1).all()
        with pytest.raises(DamagedDay, match="store the day again"):
            day.load()


def test_a_lost_tile_is_an_error_and_not_missing_values(store):
    path = store.path(DAY)
    path.write_bytes(path.read_bytes().replace(b"mean_mm/c/2/2", b"mean_mm/c/2/7"))
    with pytest.raises(DamagedDay, match="is gone"):
        store.read(DAY).load()


def test_a_cut_file_is_an_error(store):
    store.path(DAY).write_bytes(store.path(DAY).read_bytes()[:-100])
    with pytest.raises(DamagedDay):
        store.read(DAY)


def test_a_later_format_is_not_guessed_at(store):
    with zipfile.ZipFile(store.path(DAY), "w") as file:
        file.writestr("zarr.json", json.dumps({"attributes": {"nordrain_format_version": 2}}))
    with pytest.raises(ArchiveError, match=r"format version 2.*Upgrade"):
        store.read(DAY)


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ArchiveError, match=r"Cannot write to .*file"):
        analysis_days(tmp_path / "file").publish(DAY, uniform(1), {})


def edition(version, method="type_2", provisional=False):
    return {"version": version, "method": method, "provisional": provisional}


@pytest.mark.parametrize(
    ("worse", "better"),
    [
        (edition("25.09"), edition("26.03")),
        (edition(None), edition("22.03")),
        (edition("26.09", provisional=True), edition("26.03")),
    ],
)
def test_ngcd_only_moves_forward(tmp_path, worse, better):
    store = ngcd_days(tmp_path)
    store.publish(DAY, uniform(1), worse)
    store.publish(DAY, uniform(2), better)
    with pytest.raises(RefusedDay, match="may not replace"):
        store.publish(DAY, uniform(1), worse)
    assert store.info(DAY) == better


def test_ngcd_types_are_not_mixed_even_on_other_days(tmp_path):
    store = ngcd_days(tmp_path)
    store.publish(DAY, uniform(1), edition("26.03"))
    with pytest.raises(RefusedDay, match="never mixed"):
        store.publish(dt.date(1999, 1, 1), uniform(1), edition("26.03", "type_1"))
    assert store.dates() == [DAY]
