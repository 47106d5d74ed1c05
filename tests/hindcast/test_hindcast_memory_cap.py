"""The cap on the memory of a job's process, and what a failed job tells its caller."""

import sys

import pytest

from nordrain import InvalidInput
from service.freshness import utc_now
from service.hindcasts.choices import HindcastChoices
from service.hindcasts.jobs import JobStore, Order
from service.hindcasts.running import run_job
from service.settings import Settings
from service.worker.hindcasts import Hindcasts
from service.worker.schedule import Run


def add_job(settings, week_file):
    order = Order(owner=None, created_at=utc_now(), model="shipped", format="netcdf")
    return JobStore(settings).add(order, HindcastChoices(), [("", week_file.read_bytes())])[1]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the cap")
def test_a_job_past_the_cap_is_ended_and_says_why(week_file, tmp_path):
    settings = Settings(data_dir=tmp_path, max_hindcast_memory_bytes=10**6, device="cpu")
    job = add_job(settings, week_file)
    outcome = Hindcasts(settings).run(Run(job.folder.name, utc_now(), {}, lambda: None))
    assert not (outcome.errors or job.result.exists() or job.work.exists())
    assert "(max_hindcast_memory_bytes) is 1,000,000" in job.state().error


@pytest.mark.parametrize("name", ["work", "terrain"])
def test_an_error_that_names_our_file_is_not_shown(week_file, tmp_path, monkeypatch, name):
    (terrain := tmp_path / "terrain.tif").touch()
    settings = Settings(data_dir=tmp_path / "data", terrain_path=terrain, device="cpu")
    job = add_job(settings, week_file)

    def fail(*_):
        raise InvalidInput(f"Cannot read {job.work if name == 'work' else terrain}.")

    monkeypatch.setattr("service.hindcasts.running.plan_product", fail)
    assert (run_job(job, settings), job.state().error) == (False, None)
