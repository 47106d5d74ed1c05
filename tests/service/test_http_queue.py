"""Overload, with a model whose grids wait at a gate so that no test depends on timing."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

LARGE = "/v1/grid?resolution_km=10"
SMALL = "/v1/points?lat=61&lon=25"


class Gated:
    def __init__(self, model):
        self.model, self.points, self.version = model, model.points, model.version
        self.gate = threading.Event()
        self.seeds = []

    def grid(self, gauges, **options):
        self.seeds.append(options["seed"])
        self.gate.wait()
        return self.model.grid(gauges, **options)


@pytest.fixture
def occupied(start_server, shipped_model, gauge_file, wait_until):
    """A server that is at work on one large request, with room for one more to wait."""
    model = Gated(shipped_model)
    client = start_server(model, small_values=100, large_workers=1, large_queue=1)
    with ThreadPoolExecutor() as pool:
        try:
            first = pool.submit(client.post, LARGE, content=gauge_file)
            wait_until(lambda: model.seeds)
            yield client, model, pool
        finally:
            model.gate.set()
        assert first.result().status_code == 200


def test_a_full_queue_refuses_and_recovers(occupied, gauge_file, problem_of, wait_until):
    client, model, pool = occupied
    queued = pool.submit(client.post, LARGE, content=gauge_file)
    wait_until(lambda: client.lanes.large_answers.admitted == 2)

    refusal = client.post(LARGE, content=gauge_file)
    problem_of(refusal, 503)
    assert int(refusal.headers["retry-after"]) > 0

    model.gate.set()
    assert queued.result().status_code == 200
    assert client.post(LARGE, content=gauge_file).status_code == 200


def test_other_calls_pass_a_large_one(occupied, gauge_file):
    client, _, _ = occupied
    assert client.get("/healthz").status_code == 200
    assert client.get("/readyz").status_code == 200
    assert client.post(SMALL, content=gauge_file).status_code == 200
    large_body = gauge_file + (b" " * 1000 + b"\n") * 1100
    assert client.post("/v1/grid?bbox=nordic&members=999", content=large_body).status_code == 413


def test_few_points_far_apart_count_as_large(occupied, gauge_file, wait_until):
    client, model, pool = occupied
    wide = pool.submit(client.post, "/v1/points?lat=60,63&lon=20,26", content=gauge_file)
    wait_until(lambda: client.lanes.large_answers.admitted == 2)
    model.gate.set()
    assert wide.result().status_code == 200


def test_a_client_that_hangs_up_leaves_the_queue(occupied, gauge_file, wait_until):
    client, model, _ = occupied
    head = f"POST {LARGE}&seed=1 HTTP/1.1\r\nHost: x\r\nContent-Length: {len(gauge_file)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
        connection.sendall(head.encode() + gauge_file)
        wait_until(lambda: client.lanes.large_answers.admitted == 2)
    wait_until(lambda: client.lanes.large_answers.admitted == 1)

    model.gate.set()
    assert client.post(f"{LARGE}&seed=2", content=gauge_file).status_code == 200
    assert model.seeds == [0, 2]


def test_concurrent_callers_get_their_own_answers(client, gauge_file):
    def members(seed):
        return client.post(f"{SMALL}&members=3&seed={seed}", content=gauge_file).json()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(members, range(16))) == [members(seed) for seed in range(16)]
