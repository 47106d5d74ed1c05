"""The real server and the real command, each timed from outside."""

import gzip
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from benchmarks.speed.measuring import PATIENCE_S, Figures, forget_peak, median_ms, peak_mb
from service.settings import PREFIX, Settings
from standins.processes import Process

NORDRAIN = str(Path(sys.executable).with_name("nordrain"))
PYTHON, HTTP, COMMAND = "Python", "HTTP", "Command"
LARGEST_CACHED_BYTES = Settings.model_fields["cache_entry_bytes"].default


class Server(httpx.Client):
    """A client that knows the process behind it, and raises for any reply but a success."""

    def __init__(self, process: Process) -> None:
        super().__init__(base_url=process.url, timeout=PATIENCE_S, trust_env=False)
        self.pid, self._process = process.pid, process

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        reply = super().send(request, **options)
        if not reply.is_success:
            raise RuntimeError(f"{reply.url}: {reply.text}\n{self._process.log[-3000:]}")
        return reply

    def time(self, fresh: Callable[[], httpx.Request], budget_s: float) -> Figures:
        """Time new requests, and then the last one again, if the cache has kept its answer."""
        kept: list[httpx.Request] = []
        # httpx would take longer to read a Nordic grid than the server takes to send it.
        connection = HTTPConnection(self.base_url.host, self.base_url.port, timeout=PATIENCE_S)

        def send(request: httpx.Request, *, cached: bool = False) -> None:
            path, headers = request.url.raw_path.decode(), dict(request.headers)
            connection.request(request.method, path, request.content, headers)
            reply = connection.getresponse()
            content, cache = reply.read(), reply.getheader("x-cache")
            kept[:] = [request] if cache and len(content) < 0.99 * LARGEST_CACHED_BYTES else []
            if reply.getheader("content-encoding") == "gzip":
                content = gzip.decompress(content)
            if reply.status != HTTPStatus.OK or (cache == "hit") != cached:
                raise RuntimeError(f"{path}: {reply.status}, cache {cache}: {content[:500]!r}")

        forget_peak(self.pid)
        with closing(connection):
            figures = {"ms": median_ms(send, fresh, budget_s), "MB": peak_mb(self.pid)}
            if kept:
                figures["cached ms"] = median_ms(partial(send, cached=True), kept.pop, budget_s / 5)
        return figures


@contextmanager
def started(arguments: list[str], folder: Path, **settings: object) -> Iterator[Process]:
    """Run a program in the folder, with these settings, until the block ends."""
    environment = {f"{PREFIX}{name.upper()}": str(value) for name, value in settings.items()}
    with (
        tempfile.NamedTemporaryFile(suffix=".log", dir=folder) as log,
        Process(arguments, Path(log.name), environment) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(folder: Path) -> Iterator[Server]:
    with (
        started([NORDRAIN, "serve", "--port=0"], folder, data_dir=folder) as process,
        Server(process) as server,
    ):
        yield server


def time_program(arguments: list[str], folder: Path, **settings: object) -> Figures:
    start_s, peak = time.perf_counter(), 0.0
    with started(arguments, folder, **settings) as process:
        while process.poll() is None and time.perf_counter() < start_s + PATIENCE_S:
            peak = max(peak, peak_mb(process.pid))
            time.sleep(0.005)
        figures = {"ms": 1000 * (time.perf_counter() - start_s), "MB": peak}
        if process.returncode != 0:
            raise RuntimeError(f"{arguments} ended with {process.returncode}:\n{process.log}")
    return figures


def time_command(words: str, options: Mapping[str, Any], folder: Path, **settings: Any) -> Figures:
    flags = [f"--{name.replace('_', '-')}={text}" for name, text in as_text(options).items()]
    return time_program([NORDRAIN, *words.split(), *flags], folder, **settings)


def as_text(options: Mapping[str, Any]) -> dict[str, str]:
    """As a query and the command line take them."""
    return {name: ",".join(map(str, np.atleast_1d(value))) for name, value in options.items()}
