"""The worker as a process: on its own, or beside a server."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NoReturn

from service.logs import configure_logs
from service.settings import Settings
from service.worker.children import child
from service.worker.queue import Worker

RESTART_AFTER_S = 30

log = logging.getLogger(__name__)


def work(settings: Settings) -> NoReturn:
    configure_logs(settings)
    Worker(settings).run()
    # A thread may be deep in a download or in torch. Every job survives a kill, and Python's
    # orderly exit would wait for the one and abort in the other.
    os._exit(0)


@contextmanager
def in_background(settings: Settings) -> Iterator[None]:
    """Keep a worker running in a child process, so that its work and memory stay its own."""
    Worker(settings)  # what would stop the worker's start stops the server's too
    done = threading.Event()
    keeper = threading.Thread(target=_keep_running, args=(settings, done))
    # Once it has shut down, uvicorn raises the signal again, and the default would skip `finally`.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    keeper.start()
    try:
        yield
    finally:
        done.set()
        keeper.join()


def _keep_running(settings: Settings, done: threading.Event) -> None:
    while not done.is_set():
        with child(partial(work, settings)) as process:
            while process.is_alive():
                if done.wait(0.2):
                    return
        log.error("The worker ended with status %s, and will be restarted.", process.exitcode)
        done.wait(RESTART_AFTER_S)
