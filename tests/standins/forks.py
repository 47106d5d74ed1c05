"""Real processes that start at once, as forks of one that has done the seconds of importing.

A test of start-up, or of the interpreter's exit, needs `processes.running` instead.
"""

import gc
import multiprocessing
import os
import shlex
from contextlib import contextmanager

from standins.processes import PATIENCE_S, Watched

# xarray imports Dask for its first dataset, and torch its compiler for the first optimiser.
PRELOADED = ["service.api.app", "service.worker.process", "dask.array", "torch._dynamo"]


class Fork(Watched):
    """Has what the tests use of `subprocess.Popen`."""

    def __init__(self, code, log_path):
        self._log_path = log_path
        log_path.write_text("")
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(PRELOADED)
        self._process = context.Process(target=_run, args=(code, log_path, dict(os.environ)))
        self._process.start()
        self.pid = self._process.pid
        self.kill, self.terminate = self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=PATIENCE_S):
        self._process.join(timeout)
        assert self.poll() is not None, "gave up waiting"
        return self.poll()


@contextmanager
def forked(code, log_path):
    """Run Python code in the log's folder, with this process's environment."""
    process = Fork(code, log_path)
    try:
        yield process
    finally:
        process.kill()
        process.wait()
        print(f"{code}:\n{process.log}")  # pytest shows it if the test fails


def forked_nordrain(line, log_path, preparation=""):
    """Run a `nordrain` command line, after the code in `preparation`."""
    code = f"{preparation}\nimport service.cli\nservice.cli.app({shlex.split(line)})"
    return forked(code, log_path)


def _run(code, log_path, environment):
    gc.freeze()  # or the first collection would copy every page
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(log_path.parent)
    with log_path.open("a") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    exec(code, {})
