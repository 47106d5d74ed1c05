"""The cap on the memory of a job's process."""

import sys
from functools import partial

import pytest

from service.freshness import utc_now
from service.hindcasts.choices import HindcastChoices
from service.hindcasts.jobs import JobStore, Order
from service.hindcasts.running import run_job
from service.settings import Settings
from service.worker.children import child
from standins.processes import PATIENCE_S


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the cap")
def test_a_job_past_the_cap_is_ended_and_says_why(week_file, tmp_path):
    settings = Settings(data_dir=tmp_path, max_hindcast_memory_bytes=10**6, device="cpu")
    order = Order(owner=None, created_at=utc_now(), model="shipped", format="netcdf")
    _, job = JobStore(settings).add(order, HindcastChoices(), [("", week_file.read_bytes())])
    with child(partial(run_job, job, settings)) as process:
        process.join(PATIENCE_S)
    assert (process.exitcode, job.state().state, job.result.exists()) == (0, "failed", False)
    assert "(max_hindcast_memory_bytes) is 1,000,000" in job.state().error
