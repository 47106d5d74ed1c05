"""The program that `isolation` starts. Orders and replies are pickles, on stdin and stdout."""

import gc
import os
import pickle
import resource
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

from nordrain.errors import NordrainError


def _serve(mode: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a parent that is stopping finishes its calls
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # C libraries print
    with suppress(BrokenPipeError, EOFError), replies:
        while mode == "reused":
            _answer(replies)
        _answer(replies)  # the warm-up, and the last order that this process itself sees
        gc.freeze()
        while (status := _answer_in_a_fork(replies)) == 0:
            pass
        if status < 0:  # the parent reads the cause from this process's end
            signal.raise_signal(-status)
        sys.exit(status)


def _answer(replies: BinaryIO) -> None:
    pickle.dump(_attempt(*pickle.load(sys.stdin.buffer)), replies, pickle.HIGHEST_PROTOCOL)
    replies.flush()


def _answer_in_a_fork(replies: BinaryIO) -> int:
    """Return the fork's exit status, which is 0 if it has answered."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    try:
        _answer(replies)
        os._exit(0)
    finally:
        os._exit(1)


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
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


if __name__ == "__main__":
    _serve(sys.argv[1])
