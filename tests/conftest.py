"""What every test gets: no settings, keys or providers from outside, and its own data folder."""

import gc
import itertools
import logging
import os
import socket
from contextlib import ExitStack

import pytest

from standins.forks import forked, forked_nordrain
from standins.redis_server import RedisServer

# torch reads this on import. On a busy machine its spinning threads slow small work many times.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported stays for good, and searching it for garbage takes seconds."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session", autouse=True)
def _no_settings_from_outside(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, socket.socket() as deaf:
        for name in list(os.environ):
            if name.startswith(("NORDRAIN_", "CDSAPI_")) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        patch.setenv("NORDRAIN_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setenv("CDSAPI_RC", os.devnull)

        # A port that is ours and refuses every connection. Each source's address leads there,
        # and so, as their proxy, do the real addresses, which are all https.
        deaf.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        for source in ("CDS", "DMI", "FMI", "FROST", "SMHI"):
            patch.setenv(f"NORDRAIN_{source}_URL", nowhere)
        patch.setenv("HTTPS_PROXY", nowhere)
        # So nothing needs a certificate, and httpx would load them all for each new client.
        patch.delenv("SSL_CERT_FILE", raising=False)
        patch.setenv("SSL_CERT_DIR", str(tmp_path_factory.mktemp("certificates")))
        yield


@pytest.fixture
def configure(monkeypatch):
    """Set NORDRAIN_* variables by their settings' names, for commands and child processes too."""

    def configure(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"NORDRAIN_{name.upper()}", str(value))

    return configure


@pytest.fixture
def command():
    """Run a `nordrain` command line in this process."""
    from typer.testing import CliRunner

    from service.cli import app

    def command(line):
        root = logging.getLogger()
        handlers, root.handlers = root.handlers, []
        try:
            return CliRunner().invoke(app, line, catch_exceptions=False)
        finally:  # the command's own handler writes to a stream that is closed by now
            root.handlers = handlers
            logging.captureWarnings(False)

    return command


@pytest.fixture
def keep_running(tmp_path):
    """Give a process a log, and kill it when the test ends."""
    logs = (tmp_path / f"process-{index}.log" for index in itertools.count())
    with ExitStack() as stack:
        yield lambda launch, what, *more: stack.enter_context(launch(what, next(logs), *more))


@pytest.fixture
def start(keep_running):
    """Start a `nordrain` command line in another process, after the code in `preparation`."""
    return lambda line, preparation="": keep_running(forked_nordrain, line, preparation)


@pytest.fixture
def start_code(keep_running):
    """Start Python code in another process."""
    return lambda code: keep_running(forked, code)


@pytest.fixture
def make_weights(tmp_path):
    """Write a model file: the shipped weights, scaled so that each name answers differently."""
    from nordrain.assets import MODEL
    from nordrain.neural_process.weights import Provenance, load_weights, save_weights

    made = []

    def make(name, scale=None):
        made.append(tmp_path / f"weights-{len(made)}.safetensors")
        model = load_weights(MODEL).model.requires_grad_(False)
        for tensor in model.parameters():
            tensor *= scale or 1 - len(made) / 100
        save_weights(made[-1], model, Provenance(name, ["Simulated rain"]))
        return made[-1]

    return make


@pytest.fixture
def redis_server():
    with RedisServer() as server:
        yield server
