"""The threads and the memory of the server's process."""

import asyncio
import platform
import subprocess
import sys

import psutil
import pytest
import torch

from service.api.lanes import Lane

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs GNU's libraries")

FREEING = """
import psutil
from service.api import memory

memory.reuse_freed()
resident_mb = lambda: psutil.Process().memory_info().rss // 10**6
before = resident_mb()
block = b"x" * 50_000_000
del block
kept = resident_mb()
memory.return_freed()
print(kept - before, resident_mb() - before)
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


def test_freed_memory_is_kept_until_it_is_returned():
    kept_mb, left_mb = map(int, subprocess.check_output([sys.executable, "-c", FREEING]).split())
    assert kept_mb >= 49 and left_mb < 5
