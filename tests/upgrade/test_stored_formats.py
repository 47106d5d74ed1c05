"""Today's code opens all that earlier code stored. scripts/build_stored_formats.py made `data`."""

import datetime as dt
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from ingest.archive import analysis_days, ngcd_days
from ingest.archive.days import read_day, read_series
from ingest.ngcd.jobs import JobFile
from ingest.readings import gauge_days
from service.hindcasts.jobs import JobStore
from service.hindcasts.running import run_job
from service.models import Models, open_store
from service.settings import Settings
from service.worker.gauges import Progress
from service.worker.records import Records

DATE = dt.date(2025, 12, 3)
GAUGES = 10
FOLDERS = sorted(Path(__file__).with_name("data").iterdir())


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def data_dir(request, tmp_path, configure):
    configure(data_dir=tmp_path / "data", device="cpu")
    return shutil.copytree(request.param, tmp_path / "data")


def test_the_readings(data_dir):
    day = gauge_days(data_dir).read(DATE)
    assert len(day.gauges()) == GAUGES and day.credits
    # With another checksum, the worker would make every stored map again.
    assert day.checksum == analysis_days(data_dir).info(DATE)["readings"]


def test_the_stored_day(data_dir):
    maps = analysis_days(data_dir)
    day = read_day(maps)
    grid = day.grid(quantiles=[0.5])
    assert grid.attrs["period_end"] == "2025-12-03T06:00:00Z"
    assert (grid.mean_mm > 0).sum() > 50 and grid.quantiles_mm.count() == grid.mean_mm.count()
    assert len(day.check().verdict) == GAUGES
    assert read_series(maps, lat=60, lon=10.5, start=DATE, end=DATE).mean_mm.item() > 0


def test_ngcd_and_its_open_request(data_dir):
    store = ngcd_days(data_dir)
    assert str(store.edition(DATE)) == "version 26.03"
    with store.read(DATE) as day:
        amount_mm = day.precipitation.values
    np.testing.assert_allclose(amount_mm[~np.isnan(amount_mm)], np.arange(100) / 10)
    (job,) = JobFile(store.root / "jobs.json").jobs
    assert job.batch.request["day"] == ["04"]


def test_the_model_store(data_dir):
    in_use = Models.load(Settings()).in_use
    assert (in_use.source, in_use.problem) == ("promoted", None)
    assert open_store(Settings()).manifest(in_use.downscaler.version).added
    assert in_use.downscaler.version == analysis_days(data_dir).info(DATE)["model"]


def test_the_workers_records(data_dir, command):
    records = Records(data_dir)
    assert Progress.model_validate(records.read("gauges").memo).last == DATE
    assert records.heartbeat().stopped
    assert "Mapped 1 day (2025-12-03)" in command("status").stdout


def test_a_hindcast_job_that_was_under_way(data_dir, monkeypatch):
    monkeypatch.setattr(JobStore, "_has_expired", lambda *_: False)
    (job,) = JobStore(Settings()).all()
    assert job.state().state == "running"
    assert run_job(job, Settings()) and job.state().state == "done"
    with xr.open_dataset(job.result, engine="netcdf4") as result:
        assert result.sizes["time"] == 1 and result.mean_mm.count()
