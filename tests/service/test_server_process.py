"""The threads and the memory of the server's process."""

import asyncio
import platform
import re
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest
import torch

from service.api.lanes import Lane
from standins.forks import forked_nordrain
from standins.processes import PATIENCE_S

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs GNU's libraries")

FREEING = """
import psutil
from service.api import memory

resident_mb = lambda: psutil.Process().memory_info().rss // 10**6
before = resident_mb()
blocks = [b"x" * size for size in [50_000] * 1000]
del blocks[:-1]  # the last one keeps the heap from shrinking
kept = resident_mb()
memory.return_freed()
print(kept - before, resident_mb() - before)
"""
# Threads that libraries start while they load leave heaps behind, which the lanes then get.
EARLY_THREADS = """
import threading
together = threading.Barrier(16)
for _ in range(15):
    threading.Thread(target=lambda: (b"x" * together.parties * 100, together.wait())).start()
together.wait()
"""


def thread_ids():
    return {thread.id for thread in psutil.Process().threads()}


def test_a_lane_keeps_none_of_torchs_helper_threads(wait_until):
    def work():
        before, usual = thread_ids(), torch.get_num_threads()
        torch.set_num_threads(2)
        started = thread_ids() - before  # other pools than OpenMP's
        torch.ones(10**6).exp()
        helpers = thread_ids() - before - started
        torch.set_num_threads(usual)
        return helpers

    lane = Lane("test", workers=1, queue=0)
    helpers = asyncio.run(lane.run(work, hang_up=asyncio.Event().wait))
    assert helpers
    wait_until(lambda: not helpers & thread_ids())
    lane.close()


def test_the_gaps_in_the_heap_are_returned():
    kept_mb, left_mb = map(int, subprocess.check_output([sys.executable, "-c", FREEING]).split())
    assert kept_mb > 40 and left_mb < 5


def test_a_large_netcdf_takes_memory_in_proportion_to_its_size(tmp_path):
    def peak_bytes():
        status = Path(f"/proc/{server.pid}/status").read_text()
        return 1024 * int(re.search(r"VmHWM:\s+(\d+)", status)[1])

    with forked_nordrain("serve --port 0", tmp_path / "log", EARLY_THREADS) as server:
        url = f"{server.url}/v1/grid?f=netcdf&bbox=nordic&quantiles=0.1,0.5,0.9"
        before = peak_bytes()
        for amount_mm in range(2):
            gauges = f"lat,lon,precipitation_mm\n61,25,{amount_mm}"
            reply = httpx.post(url, content=gauges, timeout=PATIENCE_S, trust_env=False)
            assert len(reply.content) > 70e6
        assert peak_bytes() - before < 10 * len(reply.content)
