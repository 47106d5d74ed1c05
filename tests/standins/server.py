"""The real service on loopback, in a thread of the test's own process."""

import socket
import threading
from contextlib import contextmanager

import httpx
import uvicorn

from service.api.app import create_app
from service.api.connections import Connection
from service.models import Models
from service.settings import Settings
from standins.processes import PATIENCE_S, wait_until


@contextmanager
def serving(downscaler, **changed):
    """Yield a client, which also has the server's `resources` and `lanes`."""
    # Unless a test asks for the cache, equal requests must each reach the model.
    settings = Settings(**{"cache_lifetime_s": 0} | changed)
    app = create_app(settings, Models(settings, downscaler))
    server = uvicorn.Server(uvicorn.Config(app, http=Connection, log_config=None, access_log=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: server.started)
        try:
            # Plain HTTP needs no certificates, which take longer to load than the server to start.
            plain = {"trust_env": False, "verify": False}
            with httpx.Client(base_url=url, timeout=PATIENCE_S, **plain) as client:
                client.resources = app.state.resources
                client.lanes = client.resources.lanes
                yield client
        finally:
            server.should_exit = True
            thread.join(PATIENCE_S)
