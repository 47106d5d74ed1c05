"""The cache, in the process and in Redis."""

import asyncio
import copy
import os
from unittest.mock import Mock

import pytest

from service.api import bodies
from service.api.cache import MemoryCache, RedisCache
from service.api.redis_link import RedisLink
from service.locks import job_locks
from service.settings import Settings
from standins.redis_server import RedisServer

POINT = "/v1/points?lat=61.1&lon=25.2"
PATIENT = {"redis_timeout_s": 30}


@pytest.fixture(params=["memory", "redis"])
def where(request):
    """The settings that put the cache in one place or the other."""
    if request.param == "memory":
        return {}
    return {"redis_url": request.getfixturevalue("redis_server").url, **PATIENT}


def open_cache(**changed):
    settings = Settings(**changed)
    if settings.redis_url is None:
        return MemoryCache(settings)
    link = RedisLink(settings.redis_url, settings.redis_timeout_s)
    link.probe()
    return RedisCache(settings, link)


def fill(cache, count, size_bytes):
    """Put entries in order, and return the numbers of those that are still there."""

    async def run():
        for number in range(count):
            await cache.put(str(number), os.urandom(size_bytes))
        return [number for number in range(count) if await cache.get(str(number))]

    return asyncio.run(run())


def test_the_same_gauges_hit_however_they_are_sent(start_server, where, gauge_file, observations):
    client = start_server(cache_lifetime_s=600, **where)
    replies = [
        client.post(POINT, content=gauge_file),
        client.post(POINT, files={"file": gauge_file}),
        client.post(POINT, json={"observations": observations[::-1]}),
    ]
    assert [reply.headers["x-cache"] for reply in replies] == ["miss", "hit", "hit"]
    assert len({(reply.content, reply.headers["content-type"]) for reply in replies}) == 1


def test_a_repeated_request_is_not_parsed_again(start_server, where, gauge_file, monkeypatch):
    client, parse = start_server(cache_lifetime_s=600, **where), Mock(wraps=bodies.parse)
    monkeypatch.setattr(bodies, "parse", parse)
    first, again = (client.post(POINT, content=gauge_file) for _ in range(2))
    assert (again.headers["x-cache"], again.content, parse.call_count) == ("hit", first.content, 1)
    assert 'nordrain_cache_lookups_total{result="hit"} 1.0' in client.get("/metrics").text
    for path in (f"{POINT}&seed=1", f"{POINT}&f=csv"):
        assert client.post(path, content=gauge_file).headers["x-cache"] == "miss"
    assert client.post(POINT.replace("points", "check"), content=gauge_file).status_code == 422


def test_whatever_changes_the_answer_misses(start_server, observations):
    client = start_server(cache_lifetime_s=600)
    first, *rest = observations
    point = {"lat": 61.1, "lon": 25.2}
    changes = [{}, {"seed": 1}, {"members": 1}, {"date": "2025-12-03"}, {"fields": ["mean_mm"]}]
    changes += [{"quantiles": levels} for levels in ([0.1, 0.9], [0.9, 0.1])]
    changes += [{"thresholds_mm": [1]}, {"background": [point | {"precipitation_mm": 9}]}]
    changes += [
        {"observations": [first | change, *rest]}
        for change in ({"precipitation_mm": 3.3}, {"lat": 61.01}, {"elevation_m": 900})
    ]
    changes += [{"observations": [row | {"date": "2025-12-04"} for row in observations]}]
    # Rows that are left out show only in the warnings.
    changes += [
        {"observations": [*observations, point | {"id": name, "precipitation_mm": None}]}
        for name in "xy"
    ]
    calls = [("/v1/points", {"points": [point]} | change) for change in changes]
    calls += [
        ("/v1/points", {"points": [point | change]})
        for change in ({"id": "home"}, {"lon": 25.21}, {"elevation_m": 900})
    ]
    calls += [("/v1/points?f=netcdf", {"points": [point]})]
    calls += [
        ("/v1/grid", {"resolution_km": 20} | change)
        for change in ({}, {"resolution_km": 21}, {"mask": False}, {"bbox": [24, 60, 25, 61]})
    ]
    for expected in ("miss", "hit"):
        for path, body in calls:
            reply = client.post(path, json={"observations": observations} | body)
            assert reply.headers["x-cache"] == expected, (path, body)


def test_areas_and_checks_have_keys_of_their_own(start_server, observations, catchments):
    client = start_server(cache_lifetime_s=600)
    moved = copy.deepcopy(catchments)
    moved["features"][0]["geometry"]["coordinates"][0][1][0] += 1e-6
    changes = [{}, {"areas": moved}, {"id_property": "code"}]
    calls = [("/v1/areas", {"areas": catchments, "members": 1} | change) for change in changes]
    # A check answers row by row, so here the order counts.
    calls += [("/v1/check", {"observations": observations[::step]}) for step in (1, -1)]
    for expected in ("miss", "hit"):
        for path, body in calls:
            reply = client.post(path, json={"observations": observations} | body)
            assert reply.headers["x-cache"] == expected, (path, body)


def test_replicas_share_answers_but_not_limits_or_defaults(start_server, redis_server, gauge_file):
    shared = {"cache_lifetime_s": 600, "redis_url": redis_server.url, **PATIENT}

    def ask(**own):
        reply = start_server(**shared, **own).post("/v1/grid", content=gauge_file)
        return reply.status_code, reply.headers.get("x-cache")

    assert [ask(), ask()] == [(200, "miss"), (200, "hit")]
    assert ask(default_json_cells=100) == (200, "miss")
    assert ask(max_gauges=2) == (413, None)


def test_the_oldest_entries_make_room(where):
    kept = fill(open_cache(cache_bytes=100_000, **where), 50, 9_500)
    assert 8 <= len(kept) <= 10 and kept == list(range(50 - len(kept), 50))


def test_a_large_answer_is_not_kept(where):
    assert fill(open_cache(cache_entry_bytes=10_000, **where), 1, 10_001) == []


def test_an_idle_process_forgets(start_server, gauge_file, wait_until):
    client = start_server(cache_lifetime_s=1)
    client.post(POINT, content=gauge_file)
    held = vars(client.resources.cache.entries)["_Cache__data"]  # any method would expire it
    wait_until(lambda: not held)
    assert client.post(POINT, content=gauge_file).headers["x-cache"] == "miss"


def test_every_key_in_redis_expires(start_server, redis_server, gauge_file):
    settings = {"cache_lifetime_s": 600, "rate_limit": "9/minute", "redis_url": redis_server.url}
    start_server(**settings, **PATIENT).post(POINT, content=gauge_file)
    lifetimes_s = {key: redis_server.client.ttl(key) for key in redis_server.client.scan_iter()}
    assert any(key.startswith(b"nordrain:cache:") for key in lifetimes_s)
    assert all(key.startswith(b"nordrain:") and 0 < s <= 600 for key, s in lifetimes_s.items())


@pytest.mark.parametrize("policy", ["noeviction", "volatile-ttl"])
def test_a_flood_of_answers_never_fills_redis(policy):
    with RedisServer("--maxmemory", "16mb", "--maxmemory-policy", policy) as server:
        with job_locks(Settings(redis_url=server.url)).hold("job"):
            kept = fill(open_cache(redis_url=server.url, **PATIENT), 200, 270_000)
            assert server.client.exists("nordrain:lock:job")
        assert len(kept) > 20 and kept[-1] == 199
        assert server.client.info("stats")["evicted_keys"] == 0
