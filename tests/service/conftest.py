"""Real servers on loopback, around the shipped model."""

from contextlib import ExitStack

import pytest

from nordrain import Downscaler
from service.api import examples
from standins import processes, stored_days
from standins.server import serving


@pytest.fixture
def wait_until():
    return processes.wait_until


@pytest.fixture(scope="session")
def shipped_model():
    return Downscaler.load(device="cpu")


@pytest.fixture(scope="session")
def client(shipped_model, _no_settings_from_outside):
    """A client of a server with the default settings."""
    with serving(shipped_model) as client:
        yield client


@pytest.fixture(scope="session")
def client_with_days(shipped_model, tmp_path_factory, _no_settings_from_outside):
    """A client of a server whose worker has stored `standins.stored_days`. Change none of them."""
    data_dir = stored_days.filled(tmp_path_factory.mktemp("days"), shipped_model)
    with serving(shipped_model, data_dir=data_dir) as client:
        yield client


@pytest.fixture
def start_server(shipped_model):
    """Start a server with other settings, or another model, and return a client of it."""
    with ExitStack() as stack:
        yield lambda model=shipped_model, **changed: stack.enter_context(serving(model, **changed))


@pytest.fixture
def problem_of():
    """Check that a reply is a problem document with this status, and return the document."""

    def check(reply, status):
        assert reply.status_code == status, reply.text[:500]
        assert reply.headers["content-type"] == "application/problem+json"
        problem = reply.json()
        assert problem["status"] == status
        assert problem["title"] and problem["detail"]
        return problem

    return check


@pytest.fixture
def observations():
    return [
        {"id": "a", "lat": 61.0, "lon": 25.0, "precipitation_mm": 3.2},
        {"id": "b", "lat": 61.2, "lon": 25.3, "precipitation_mm": 0},
        {"id": "c", "lat": 60.9, "lon": 25.5, "precipitation_mm": 7.5},
    ]


@pytest.fixture
def gauge_file():
    """The same gauges as `observations`."""
    return b"id,lat,lon,precipitation_mm\na,61.0,25.0,3.2\nb,61.2,25.3,0\nc,60.9,25.5,7.5\n"


@pytest.fixture
def catchments():
    """Two small polygons among `observations`."""
    rings = {
        "=1+1": [[25.0, 61.0], [25.1, 61.0], [25.1, 61.05], [25.0, 61.0]],
        7: [[25.4, 60.9], [25.5, 60.9], [25.5, 60.95], [25.4, 60.95], [25.4, 60.9]],
    }
    features = [
        {
            "type": "Feature",
            "id": id,
            "properties": {"code": f"c{index}"},
            "geometry": {"type": "Polygon", "coordinates": [ring]},
        }
        for index, (id, ring) in enumerate(rings.items())
    ]
    return {"type": "FeatureCollection", "features": features}


@pytest.fixture
def network():
    """A file of nine gauges. The one in the middle has lost its decimal point."""
    rows = (",".join(map(str, row.values())) for row in examples.ONE_SLIPPED)
    return "\n".join(["id,lat,lon,precipitation_mm", *rows, ""]).encode()


@pytest.fixture
def ask(client, observations):
    """POST JSON to /v1/points, with three gauges and one point unless the call names others."""
    defaults = {"observations": observations, "points": [{"lat": 61.1, "lon": 25.2}]}
    return lambda **body: client.post("/v1/points", json=defaults | body)
