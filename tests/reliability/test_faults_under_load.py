"""Under load, Redis, the worker and the disk fail, a model is promoted, and the server stops.

Every answer is then compared with the library's own, by the model that the answer names.
"""

import itertools
import json
import resource
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache

import httpx
import numpy as np
import pandas as pd
import psutil
import pytest

from ingest.archive import analysis_days
from ingest.archive.days import read_day
from ingest.readings import gauge_days
from service.models import Models, open_store
from service.settings import load_settings
from service.worker.records import Records
from standins.feeds import running_feeds
from standins.processes import PATIENCE_S, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Filling the disk needs Linux")

DAYS, CLIENTS = 3, 4
REGION = {"bbox": (24, 60.5, 26, 61.5), "resolution_km": 10}
POINTS = [{"lat": 61.1, "lon": 25.2}]
ROOM_BYTES = 4000
"""On the full disk, a job's record still fits, and no map does."""
KILL_IN_THE_SECOND_MAP = """
import os, signal
maps, sync = [], os.fsync
def sync_or_die(descriptor):
    if "/analyses/" in os.readlink(f"/proc/self/fd/{descriptor}"):
        maps.append(descriptor)
    if len(maps) == 2:
        os.kill(os.getpid(), signal.SIGKILL)
    sync(descriptor)
os.fsync = sync_or_die
"""


def gauges(amount_mm):
    return [{"lat": 61.0, "lon": 25.0, "precipitation_mm": amount_mm}]


class Load:
    """Clients that call until the server has gone, and keep every reply."""

    def __init__(self, url):
        self.url, self.replies, self.ending = url, [], threading.Event()

    def call_on_and_on(self, amount_mm):
        body = {"observations": gauges(amount_mm), "points": POINTS}
        calls = [("POST", "/v1/points", body), ("GET", "/v1/days/latest/grid", None)]
        with httpx.Client(base_url=self.url, timeout=PATIENCE_S, trust_env=False) as client:
            for method, path, body in itertools.cycle(calls):
                try:
                    self.replies.append((amount_mm, client.request(method, path, json=body)))
                except httpx.TransportError:
                    assert self.ending.is_set()
                    return
                self.ending.wait(0.2)

    def see_it_through(self):
        count = len(self.replies)
        wait_until(lambda: len(self.replies) > count + 2 * CLIENTS)


@contextmanager
def under_load(server):
    load = Load(server.url)
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = pool.map(load.call_on_and_on, range(1, CLIENTS + 1))
        try:
            yield load
        finally:
            load.ending.set()
            server.kill()
        list(clients)


@contextmanager
def full_disk(*processes):
    """The kernel refuses each write part of the way through."""
    limits = [psutil.Process(process.pid).rlimit for process in processes]
    for limit in limits:
        limit(resource.RLIMIT_FSIZE, (ROOM_BYTES, resource.RLIM_INFINITY))
    yield
    for limit in limits:
        limit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


@pytest.fixture(autouse=True)
def _redis_and_feeds(tmp_path, configure, redis_server):
    configure(data_dir=tmp_path / "data", redis_url=redis_server.url, device="cpu", port=0)
    configure(analysis_bbox=",".join(map(str, REGION["bbox"])), analysis_resolution_km=10)
    configure(backfill_days=DAYS, worker_poll_s=0.2, model_poll_s=0.2)
    with running_feeds(stations_each=2) as feeds:
        feeds.huddle()
        configure(**feeds.settings)
        yield


def test_no_wrong_answer_no_lost_day_and_no_500(start, redis_server, make_weights):
    settings = load_settings()
    maps, records = analysis_days(settings.data_dir), Records(settings.data_dir)
    store = open_store(settings)
    promoted = store.add(make_weights("promoted", scale=0.8)).version
    server = start("serve")

    with under_load(server) as load:
        load.see_it_through()
        assert start("worker", KILL_IN_THE_SECOND_MAP).wait() == -signal.SIGKILL
        load.see_it_through()
        kept = maps.dates()
        assert len(kept) == len(list(maps.root.rglob("*.part"))) == 1

        redis_server.kill()
        worker = start("worker")
        worker.wait_until(lambda: records.heartbeat().problem)
        load.see_it_through()

        with full_disk(server, worker):
            redis_server.start()
            (error, *_) = worker.wait_until(lambda: records.read("analysis").errors)
            assert "free space" in error and maps.dates() == kept
            table = "date,id,lat,lon,precipitation_mm\n" + "2025-01-01,a,61,25,1\n" * ROOM_BYTES
            reply = httpx.post(f"{load.url}/v1/hindcasts", content=table, timeout=PATIENCE_S)
            assert reply.status_code == 503 and "disk is full" in reply.text
            load.see_it_through()

        store.promote(promoted, gate=lambda _: None)
        worker.wait_until(lambda: len(maps.dates()) >= DAYS)
        server.wait_until(lambda: promoted in load.replies[-1][1].text)
        load.see_it_through()

        assert_a_call_outlives_sigterm(server, load)
        worker.terminate()
        assert worker.wait(PATIENCE_S) == 0

    assert_all_right(load.replies, settings)
    assert not list(maps.root.rglob("*.part"))


def assert_a_call_outlives_sigterm(server, load):
    body = json.dumps({"observations": gauges(9), "points": POINTS}).encode()
    head = f"POST /v1/points HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n"
    with socket.create_connection(("127.0.0.1", httpx.URL(load.url).port), PATIENCE_S) as begun:
        begun.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
        assert begun.recv(1000).startswith(b"HTTP/1.1 100")
        load.ending.set()
        server.terminate()
        server.wait_for_log("Shutting down")
        begun.sendall(body)
        assert begun.recv(1000).startswith(b"HTTP/1.1 200")
    assert server.wait(PATIENCE_S) in (0, -signal.SIGTERM)


def assert_all_right(replies, settings):
    models, maps = Models.load(settings), analysis_days(settings.data_dir)
    readings = gauge_days(settings.data_dir)

    @cache
    def point_mm(model, amount_mm):
        return (
            models.get(model).points(pd.DataFrame(gauges(amount_mm)), pd.DataFrame(POINTS)).mean_mm
        )

    @cache
    def map_mm(model, date):
        return models.get(model).grid(readings.read(date).gauges(), **REGION).mean_mm

    def assert_close(got_mm, expected_mm):
        np.testing.assert_allclose(np.array(got_mm, float), expected_mm, rtol=0.005, atol=0.002)

    seen, have_seen_a_map = set(), set()
    for amount_mm, reply in replies:
        answer, method = reply.json(), reply.request.method
        if reply.status_code == 404 and amount_mm not in have_seen_a_map:
            continue
        assert reply.status_code == 200, reply.text
        seen.add((method, answer["model"]))
        if method == "POST":
            assert_close(answer["points"][0]["mean_mm"], point_mm(answer["model"], amount_mm))
        else:
            have_seen_a_map.add(amount_mm)  # each client has its own amount
            date = pd.Timestamp(answer["period_end"]).date()
            assert_close(answer["mean_mm"], map_mm(answer["model"], date))
    assert len(seen) >= 3

    assert maps.dates() == readings.dates()
    for date in maps.dates():
        assert_close(read_day(maps, date).grid().mean_mm, map_mm(maps.info(date)["model"], date))
