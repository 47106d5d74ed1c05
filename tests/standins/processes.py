"""Real `nordrain` processes, which a test can watch and kill."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

PATIENCE_S = 180
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def wait_until(condition):
    """Return the condition's value, once it is true."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


class Watched:
    """A process that writes to the file `_log_path`."""

    @property
    def log(self):
        return self._log_path.read_text()

    def wait_until(self, condition):
        """As `wait_until`, but fail at once, and with the log, if the process has ended."""

        def or_ended():
            ended, value = self.poll() is not None, condition()
            assert value or not ended, self.log
            return value

        return wait_until(or_ended)

    def wait_for_log(self, pattern):
        return self.wait_until(lambda: re.search(pattern, self.log))

    @property
    def url(self):
        """A server's address, once it listens."""
        return self.wait_for_log(r"running on (http://127\.0\.0\.1:\d+)")[1]


class Process(Watched, subprocess.Popen):
    def __init__(self, arguments, log_path, environment):
        self._log_path = log_path
        with log_path.open("w") as log:
            environment = os.environ | environment | {"PATH": PATH}
            super().__init__(
                arguments, stdout=log, stderr=log, env=environment, cwd=log_path.parent
            )


@contextmanager
def running(arguments, log_path, environment=None):
    with Process(arguments, log_path, environment or {}) as process:
        try:
            yield process
        finally:
            process.kill()
            print(f"{arguments}:\n{process.log}")  # pytest shows it if the test fails
