"""Child processes that never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

GRACE_S = 8


@contextmanager
def child(function: Callable[..., None], *arguments: object) -> Iterator[BaseProcess]:
    """Run the function in a new process, which is stopped on leaving the block."""
    # Forking is not safe once there are threads, ours or torch's.
    process = multiprocessing.get_context("spawn").Process(target=_run, args=(function, *arguments))
    process.start()
    try:
        yield process
    finally:
        process.terminate()
        process.join(GRACE_S)
        process.kill()
        process.join()


def _run(function: Callable[..., None], *arguments: object) -> None:
    os.setsid()  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    function(*arguments)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
