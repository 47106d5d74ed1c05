"""A real redis-server on loopback, with a password, that a test can kill, freeze and restart."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import time

import pytest
import redis

PATIENCE_S = 60


def require_redis():
    if shutil.which("redis-server") is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("redis-server is not on the PATH")


class RedisServer:
    """Use as `with RedisServer() as server`. Arguments go to redis-server's command line."""

    def __init__(self, *arguments):
        self._arguments = arguments
        self.password = secrets.token_hex(12)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, socket_timeout=PATIENCE_S)

    def __enter__(self):
        require_redis()
        self.start()
        return self

    def __exit__(self, *error):
        self.client.close()
        self.kill()

    def start(self):
        """Start empty. After `kill`, on the same port again."""
        where = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", self.password]
        self._process = subprocess.Popen(
            ["redis-server", *where, "--save", "", *self._arguments], stdout=subprocess.DEVNULL
        )
        deadline = time.monotonic() + PATIENCE_S
        while not self._answers():
            assert self._process.poll() is None, "redis-server did not start"
            assert time.monotonic() < deadline, "redis-server does not answer"
            time.sleep(0.01)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def freeze(self):
        """Keep every connection open, and answer none."""
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def _answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False
