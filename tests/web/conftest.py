"""One browser, and one server with a few stored days."""

import socket
import threading
from contextlib import ExitStack

import httpx
import pytest
import uvicorn
from map_page import MapPage

from nordrain import Downscaler
from service.api.app import create_app
from service.models import Models
from service.settings import Settings
from standins import stored_days
from standins.browser import chromium
from standins.processes import PATIENCE_S, wait_until

DESKTOP = {"viewport": {"width": 1000, "height": 700}, "reduced_motion": "reduce"}


@pytest.fixture(scope="module")
def site(tmp_path_factory, _no_settings_from_outside):
    """A client of the server."""
    model = Downscaler.load(device="cpu")
    data_dir = stored_days.filled(tmp_path_factory.mktemp("days"), model)
    settings = Settings(data_dir=data_dir, default_json_cells=6_000)
    app = create_app(settings, Models(settings, model))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: server.started)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with httpx.Client(base_url=url, timeout=PATIENCE_S, trust_env=False) as client:
            client.resources = app.state.resources
            yield client
        server.should_exit = True
        thread.join(PATIENCE_S)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def _open_page(browser, site):
    def open_page(stack, **device):
        context = browser.new_context(base_url=str(site.base_url), **DESKTOP | device)
        context.set_default_timeout(PATIENCE_S * 1000)
        return MapPage(stack.enter_context(context).new_page())

    return open_page


@pytest.fixture(scope="module")
def _shared_page(_open_page):
    with ExitStack() as stack:
        yield _open_page(stack)


def _assert_sound(page, site):
    origin = str(site.base_url)
    assert [url for url in page.requests if not url.startswith((origin, "blob:", "data:"))] == []
    faults, page.faults[:] = page.faults[:], []
    assert faults == []


@pytest.fixture
def ui(_shared_page, site):
    """The latest stored day, in a tab that the tests share, since a new one costs a second."""
    page = _shared_page.page
    if page.url == "about:blank":
        page.goto("/")
    else:
        page.evaluate("""() => new Promise(resolve => {
            addEventListener("hashchange", () => resolve(), { once: true });
            location.hash = "";
        })""")
    _shared_page.settle()
    yield _shared_page
    page.unroute_all()
    _assert_sound(_shared_page, site)


@pytest.fixture
def new_tab(_open_page, site):
    """Open a blank page of its own, on another device if asked."""
    pages = []
    with ExitStack() as stack:
        yield lambda **device: pages.append(_open_page(stack, **device)) or pages[-1]
        for page in pages:
            _assert_sound(page, site)
