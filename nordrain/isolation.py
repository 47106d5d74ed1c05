"""A process apart, for C libraries that read a stranger's file.

No check can foresee what HDF5 does with one: a chunk may unpack to any size whatever it declares,
and one changed byte can crash the library or send it round a loop for ever. Here that costs one
refusal. The process starts at the first call, takes one call at a time, and ends with its parent.
"""

import atexit
import os
import pickle
import resource
import select
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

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
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: Any = None
        atexit.register(self.stop)

    def call(self, order: object) -> tuple[Any, Exception | None]:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._start()
            try:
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
            return result, error

    def _start(self) -> None:
        self.stop()
        self._process = subprocess.Popen(
            # No warnings, since they quote the file.
            [sys.executable, "-P", "-W", "ignore", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,
            pipesize=2**20,  # files and maps are many megabytes
        )

    def stop(self) -> None:
        if self._process:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()
            self._process.wait()


@cache
def _helper(pid: int) -> _Helper:
    """A forked process must not share its parent's."""
    return _Helper()


def run_apart(work: Callable[[], Result], memory_bytes: int) -> Result:
    """Return or raise what the work does, or raise Overwhelmed. `work` must be picklable."""
    result, error = _helper(os.getpid()).call((work, memory_bytes, CPU_LIMIT_S))
    if isinstance(error, MemoryError):
        raise Overwhelmed(f"takes over {memory_bytes // 10**6:,} MB of memory to read")
    if error:
        raise error
    return result


def _cause_of_death(status: int) -> Exception:
    if status == -signal.SIGPROF:
        return Overwhelmed(f"takes over {CPU_LIMIT_S} s to read")
    if status < 0:
        return Overwhelmed("crashes its reader")
    return RuntimeError(f"The reader's process ended with status {status}.")


def _serve() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a parent that is stopping finishes its calls
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # C libraries print
    with suppress(BrokenPipeError, EOFError), replies:
        while True:
            pickle.dump(_attempt(*pickle.load(sys.stdin.buffer)), replies, pickle.HIGHEST_PROTOCOL)
            replies.flush()


def _attempt(
    work: Callable[[], object], memory_bytes: int, cpu_s: float
) -> tuple[object, Exception | None]:
    if sys.platform == "linux":  # elsewhere this limit does not cover large allocations
        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        allowed = memory_bytes if most == resource.RLIM_INFINITY else min(memory_bytes, most)
        resource.setrlimit(resource.RLIMIT_DATA, (allowed, most))
    signal.setitimer(signal.ITIMER_PROF, cpu_s)  # its signal ends the process, even inside C
    try:
        return work(), None
    except Exception as error:
        if not isinstance(error, NordrainError):
            error.add_note("".join(traceback.format_tb(error.__traceback__)))
        return None, error.with_traceback(None)


if __name__ == "__main__":
    _serve()
