"""Child processes that never outlive their parent."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from service.imports import lasting_imports

GRACE_S = 8


@contextmanager
def child(work: Callable[..., None], *pipes: Connection) -> Iterator[BaseProcess]:
    """Call `work` with the pipes in a new process, which is stopped on leaving the block."""
    # Forking is not safe once there are threads, ours or torch's.
    spawn = multiprocessing.get_context("spawn")
    process = spawn.Process(target=_run, args=(pickle.dumps(work), *pipes))
    process.start()
    try:
        yield process
    finally:
        process.terminate()
        process.join(GRACE_S)
        process.kill()
        process.join()


def _run(pickled_work: bytes, *pipes: Connection) -> None:
    os.setsid()  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with lasting_imports():
        work = pickle.loads(pickled_work)
    work(*pipes)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
