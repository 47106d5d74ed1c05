import datetime as dt
import json
from dataclasses import replace

import pandas as pd
import pytest
import xarray as xr

from ingest.readings import Delivery, gauge_days
from nordrain.hindcast import Maps, hindcast, read_record
from nordrain.options import Options
from nordrain.providers.days import end_of
from nordrain.providers.positions import Position
from nordrain.providers.reading import Reading
from service.models import open_store
from service.settings import load_settings
from standins.forks import forked_nordrain

PLACE = "--bbox 24.8,60.8,25.6,61.3 --resolution-km 5"
MAPS = Maps((24.8, 60.8, 25.6, 61.3), 5, options=Options(fields=["mean_mm"]))


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch, configure):
    monkeypatch.chdir(tmp_path)
    configure(data_dir=tmp_path / "data", device="cpu")


def contents(store):
    return {p.relative_to(store): p.read_bytes() for p in store.rglob("*") if p.is_file()}


def test_a_day_equals_predict(command, week_file):
    asked = f"week.csv {PLACE} --quantiles 0.5,0.9 --thresholds-mm 1 --members 2 --seed 5"
    result = command(f"hindcast {asked} -o rain.zarr")
    assert "Days: 7, of which missing: 2." in result.stdout
    assert "Computing: 100%" in result.stderr
    assert command(f"predict {asked} --date 2024-01-02 --on-invalid drop -o day.nc").exit_code == 0
    day, rain = xr.load_dataset("day.nc"), xr.load_dataset("rain.zarr").isel(time=[1])
    xr.testing.assert_allclose(rain[list(day)], day, rtol=5e-4, atol=0)
    assert not (rain.mean_mm.values.view("uint32") % 2**13).any()  # which halves the size
    assert rain["warnings"].item() == day.attrs["warnings"]


def test_killed_and_restarted_it_is_the_same_whatever_was_promoted(
    command, model, week, tmp_path, make_weights
):
    dates = pd.date_range("2024-01-01", periods=24)
    days = (week[:3].assign(date=date, precipitation_mm=date.day) for date in dates)
    pd.concat(days).to_csv("days.csv", index=False)
    line = f"hindcast days.csv {PLACE} --fields mean_mm -o rain.zarr"
    state = tmp_path / "rain.zarr.unfinished" / "run.json"
    with forked_nordrain(line, tmp_path / "log") as process:
        process.wait_until(lambda: state.exists() and json.loads(state.read_text())["days_done"])
    assert not (tmp_path / "rain.zarr").exists()

    store = open_store(load_settings())
    store.promote(store.add(make_weights("newer")).version, gate=lambda _: None)
    assert model.version in command(line).stdout
    hindcast(model, read_record("days.csv"), MAPS, "whole.zarr")
    assert contents(tmp_path / "rain.zarr") == contents(tmp_path / "whole.zarr")
    assert not state.parent.exists()


def test_the_archive_gives_its_days_and_credits(command, areas_file, tmp_path):
    for day in (1, 3, 9):
        date = dt.date(2024, 1, day)
        reading = Reading(station="1", date=date, amount_mm=4.0, position=Position(61.0, 25.0))
        gauge_days(tmp_path / "data").update(date, {"fmi": Delivery([reading])}, end_of(date))
    asked = "--areas areas.geojson --members 2 --sum-days 2,3"
    assert command(f"hindcast --archive --end 2024-01-03 {asked} -o rain.csv").exit_code == 0
    rain = pd.read_csv("rain.csv")
    assert rain.mean_mm.notna().tolist() == [True, True, False, False, True, True]
    assert rain.sum_3d_members_mm_1.isna().all()
    assert "Finnish" in rain.credits[0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-o r.zarr", "observations is missing"),
        ("week.csv -o r.csv", "cannot hold maps. End it in .zarr, .nc"),
        ("week.csv -o nowhere/r.zarr", "does not exist"),
        ("absent.csv -o r.zarr", "Check the path"),
        ("week.csv --areas areas.geojson -o week.csv", "exists already"),
        ("week.csv --areas areas.geojson --bbox nordic -o r.nc", "bbox is for maps"),
        ("week.csv --sum-days 3 -o r.nc", "sum_days is for catchments"),
        ("week.csv --archive -o r.nc", "archive takes no files"),
        ("--archive --stations week.csv -o r.nc", "archive takes no files"),
        ("--archive -o r.nc", "archive has no gauges yet"),
        ("week.csv --dates-name middle -o r.nc", "'end' or 'start'"),
    ],
)
def test_a_bad_command_leaves_nothing(command, week_file, areas_file, tmp_path, line, message):
    result = command(f"hindcast {line}")
    assert (result.exit_code, message in result.stderr) == (1, True), result.stderr
    assert set(tmp_path.iterdir()) == {week_file, areas_file}


def test_a_cluster_that_loses_a_worker_gives_the_same_cube(
    command, model, week, tmp_path, start_code
):
    distributed = pytest.importorskip("distributed", reason="needs the extra `cluster`")
    import dask

    from nordrain.hindcast.cluster import on_cluster

    # Whoever wants data from the dead worker would otherwise keep calling it for 30 s.
    brief = {"distributed.comm.timeouts.connect": "3s"}
    dates = pd.date_range("2024-01-01", periods=12).delete(5)
    record = read_record(pd.concat(week[:3].assign(date=date) for date in dates))
    maps = replace(MAPS, options=Options(members=1, fields=["members_mm"]))
    hindcast(model, record, maps, "local.zarr")

    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set(brief),
        distributed.LocalCluster(n_workers=0, processes=False, **loopback) as cluster,
    ):
        address = cluster.scheduler_address
        words = f"{address} --host 127.0.0.1 --nthreads 1 --no-nanny".split()
        words += ["--dashboard-address", "127.0.0.1:0"]

        def join():
            worker = start_code(
                "import dask, distributed.cli.dask_worker as worker\n"
                f"dask.config.set({brief}); worker.main({words})"
            )
            worker.wait_for_log("Registered to")
            return worker

        def join_and_kill(stage, done, total):
            # By now the first worker holds the only copy of the model, and days not yet sent.
            if (stage, done) == ("computing", 2):
                join()
                doomed.kill()

        doomed = join()
        with on_cluster(address) as compute:
            hindcast(model, record, maps, "rain.zarr", progress=join_and_kill, compute=compute)
        assert doomed.wait() == -9
        week.to_csv("week.csv")
        line = f"hindcast week.csv {PLACE} --end 2024-01-02 --scheduler {address} -o r.nc"
        assert "Days: 2, of which missing: 0." in command(line).stdout
    assert contents(tmp_path / "rain.zarr") == contents(tmp_path / "local.zarr")
