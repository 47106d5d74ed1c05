"""A process apart, for C libraries that read a stranger's file.

No check can foresee what HDF5 does with one: a chunk may unpack to any size whatever it declares,
and one changed byte can crash the library or send it round a loop for ever. Here that costs one
refusal. The process starts at the first call, takes one call at a time, and ends with its parent.

Nor can a check foresee every file that makes HDF5 hand back memory that it never wrote. So a
caller's file is read by `run_afresh`, in a process that has held nobody else's.
"""

import atexit
import os
import pickle
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

from nordrain.cancellation import stop_if_cancelled
from nordrain.errors import NordrainError

CPU_LIMIT_S = 30
POLL_S = 0.05
_ENVIRONMENT = {
    # Each thread of a maths library would take its share of the memory.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # glibc keeps one file's buffers for the next. Fresh pages would take a third of the time.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20),
}

Result = TypeVar("Result")


class Overwhelmed(NordrainError):
    """The work crashed, or ran out of memory or time. The message says which."""


class _Helper:
    def __init__(self, warm_up: Callable[[], object] | None) -> None:
        self._warm_up = warm_up
        self._lock = threading.Lock()
        self._process: Any = None
        atexit.register(self.stop)

    def call(self, work: Callable[[], Result], memory_bytes: int) -> Result:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._start()
                if self._warm_up:
                    self._ask(self._warm_up, memory_bytes)
            return self._ask(work, memory_bytes)

    def _ask(self, work: Callable[[], Result], memory_bytes: int) -> Result:
        try:
            order = (work, memory_bytes, CPU_LIMIT_S)
            pickle.dump(order, self._process.stdin, pickle.HIGHEST_PROTOCOL)
            self._process.stdin.flush()
            while not select.select([self._process.stdout], [], [], POLL_S)[0]:
                stop_if_cancelled()
            result, error = pickle.load(self._process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise _cause_of_death(self._process.wait()) from None
        except BaseException:
            self.stop()  # or its late reply would be taken for the next call's
            raise
        if isinstance(error, MemoryError):
            self.stop()  # what a C library has leaked would count against the next file
            raise Overwhelmed(f"takes over {memory_bytes // 10**6:,} MB of memory to read")
        if error:
            raise error
        return cast(Result, result)

    def _start(self) -> None:
        self.stop()
        mode = "afresh" if self._warm_up else "reused"
        self._process = subprocess.Popen(
            # No warnings, since they quote the file.
            [sys.executable, "-P", "-W", "ignore", "-m", "nordrain.isolated", mode],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
            pipesize=2**20,  # files and maps are many megabytes
        )

    def stop(self) -> None:
        if self._process:
            with suppress(OSError), self._process:
                if self._process.poll() is None:
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


@cache
def _helper(pid: int, warm_up: Callable[[], object] | None) -> _Helper:
    """A forked process must not share its parent's."""
    return _Helper(warm_up)


def run_apart(work: Callable[[], Result], memory_bytes: int) -> Result:
    """Return or raise what the work does, or raise Overwhelmed. `work` must be picklable.

    All calls share one process, which is the fastest way through the operator's own files.
    """
    return _helper(os.getpid(), None).call(work, memory_bytes)


def run_afresh(
    work: Callable[[], Result], memory_bytes: int, warm_up: Callable[[], object]
) -> Result:
    """As `run_apart`, but each call gets a new fork of a process that has only run `warm_up`."""
    return _helper(os.getpid(), warm_up).call(work, memory_bytes)


def _cause_of_death(status: int) -> Exception:
    if status == -signal.SIGPROF:
        return Overwhelmed(f"takes over {CPU_LIMIT_S} s to read")
    if status < 0:
        return Overwhelmed("crashes its reader")
    return RuntimeError(f"The reader's process ended with status {status}.")
