"""One browser, and one server with a few stored days."""

from contextlib import ExitStack

import pytest
from map_page import MapPage

from nordrain import Downscaler
from standins import stored_days
from standins.browser import chromium
from standins.processes import PATIENCE_S
from standins.server import serving

DESKTOP = {"viewport": {"width": 1000, "height": 700}, "reduced_motion": "reduce"}


@pytest.fixture(scope="module")
def site(tmp_path_factory, _no_settings_from_outside):
    """A client of the server."""
    model = Downscaler.load(device="cpu")
    data_dir = stored_days.filled(tmp_path_factory.mktemp("days"), model)
    with serving(model, data_dir=data_dir, default_json_cells=6_000, cache_lifetime_s=600) as site:
        yield site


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
