"""Overload, with a model whose grids wait at a gate so that no test depends on timing."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from isal import igzip

from nordrain import cancellation
from nordrain.neural_process.latent import LocalisedLatent
from nordrain.neural_process.model import CorrConvNP
from standins.processes import PATIENCE_S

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


@pytest.mark.parametrize("start", [b"PK\x03\x04", b"\x89HDF", b"CDF\x01"])
def test_a_small_file_that_may_unpack_is_read_as_a_large_one(client, gauge_file, start):
    assert client.lanes.for_reading(gauge_file) is client.lanes.small
    assert client.lanes.for_reading(gauge_file + start) is client.lanes.large_bodies


@pytest.mark.parametrize(
    ("call", "step"),
    [
        ("grid?f=netcdf", (CorrConvNP, "decode")),
        ("grid?f=netcdf&resolution_km=10&members=50", (LocalisedLatent, "noise")),
        ("areas", (LocalisedLatent, "noise")),
        ("check", (CorrConvNP, "encode")),
    ],
)
def test_work_stops_when_its_client_hangs_up(
    client, observations, catchments, wait_until, monkeypatch, call, step
):
    steps, proceed = [], getattr(*step)

    def wait_for_the_hang_up(*arguments):
        steps.append(step)
        assert cancellation._stop.get().wait(PATIENCE_S)
        return proceed(*arguments)

    monkeypatch.setattr(*step, wait_for_the_hang_up)
    monkeypatch.setattr("nordrain.inference.forward.BLOCK_PLACES", 1000)
    places = {"areas": catchments} if call == "areas" else {}
    body = json.dumps({"observations": observations} | places)
    head = f"POST /v1/{call} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
        connection.sendall((head + body).encode())
        wait_until(lambda: steps)
    wait_until(lambda: not any(lane.admitted for lane in client.lanes))
    assert len(steps) == 1
    assert f'route="/v1/{call.partition("?")[0]}",status="499"' in client.get("/metrics").text


def test_gzip_is_done_in_the_lane_and_only_once(start_server, gauge_file, monkeypatch):
    threads, compress = [], igzip.compress

    def noting_the_thread(*arguments, **options):
        threads.append(threading.current_thread().name)
        return compress(*arguments, **options)

    monkeypatch.setattr(igzip, "compress", noting_the_thread)
    client = start_server(small_values=100, cache_lifetime_s=600)
    replies = [
        client.post(LARGE, content=gauge_file, headers={"Accept-Encoding": encoding})
        for encoding in ("gzip", "gzip", "identity")
    ]
    assert threads == ["large-answer_0"]
    assert [reply.headers.get("content-encoding") for reply in replies] == ["gzip", "gzip", None]
    assert all("Accept-Encoding" in reply.headers["vary"] for reply in replies)
    assert len({reply.content for reply in replies}) == 1
