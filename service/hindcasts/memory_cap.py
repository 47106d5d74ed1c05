"""Ends a job's process before it takes the machine's memory.

A limit from the kernel would count address space, of which Arrow, CUDA and every thread reserve far
more than they use, and would surface as a crash in whichever library asked last.
"""

import mmap
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CHECK_EVERY_S = 0.02
OVER_THE_CAP = 75
"""The exit status. The parent reports it, since by then nothing else touches the job's files."""


@contextmanager
def memory_cap(limit_bytes: int) -> Iterator[None]:
    """On Linux, if the process outgrows the limit in the block, exit with OVER_THE_CAP."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(CHECK_EVERY_S):
            if _resident_bytes() > limit_bytes:
                os._exit(OVER_THE_CAP)

    if sys.platform == "linux":
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _resident_bytes() -> int:
    """Without the pages of mapped files, which the kernel can take back."""
    _, resident, of_files, *_ = map(int, Path("/proc/self/statm").read_text().split())
    return (resident - of_files) * mmap.PAGESIZE
