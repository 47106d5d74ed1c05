"""Keys, rate limits and CORS."""

import re

import pytest

POINT = "/v1/points?lat=61.1&lon=25.2"
KEY, OTHER_KEY = "first-key-0123456789", "second-key-0123456789"
KEYS = f"{KEY},{OTHER_KEY}"
ORIGIN = "https://example.org"


def bearer(key):
    return {"authorization": f"Bearer {key}"}


def test_only_the_probes_and_the_documentation_are_open(start_server):
    client = start_server(api_keys=KEYS)
    open_paths = {
        path
        for path, methods in client.get("/openapi.json").json()["paths"].items()
        for method in methods
        if client.request(method, re.sub("{.*?}", "1", path)).status_code != 401
    }
    assert open_paths == {"/healthz", "/readyz"}
    assert client.get("/docs").status_code == 200


def test_each_key_works_in_either_header(start_server, gauge_file):
    client = start_server(api_keys=KEYS)
    for headers in (bearer(KEY), bearer(OTHER_KEY), {"x-api-key": KEY}):
        assert client.post(POINT, content=gauge_file, headers=headers).status_code == 200
        assert client.get("/metrics", headers=headers).status_code == 200


def test_nothing_else_works(start_server, gauge_file, problem_of):
    client = start_server(api_keys=KEYS, allow_anonymous=True, cache_lifetime_s=600)
    client.post(POINT, content=gauge_file, headers=bearer(KEY))
    wrong = [bearer(key) for key in (KEY[:-1], KEY + "0", KEY.upper(), KEYS)]
    wrong += [{}, {"authorization": KEY}, {"authorization": "Bearer"}, {"x-api-key": b"\xe5"}]
    for headers in wrong:
        reply = client.post(POINT, content=gauge_file, headers=headers)
        assert "first-key" not in str(problem_of(reply, 401)).lower()
        assert reply.headers["www-authenticate"] == "Bearer"


def test_a_rate_limit_without_redis_or_keys(start_server, gauge_file, problem_of):
    client = start_server(rate_limit="2/hour")
    # A key that nobody checks must not buy another allowance.
    replies = [client.post(POINT, content=gauge_file, headers=bearer(n)) for n in range(3)]
    assert [reply.status_code for reply in replies[:2]] == [200, 200]
    assert "2 per 1 hour" in problem_of(replies[2], 429)["detail"]
    assert 0 < int(replies[2].headers["retry-after"]) <= 3601
    assert {client.get(path).status_code for path in ("/healthz", "/readyz", "/metrics")} == {200}


def test_two_replicas_share_each_keys_allowance(start_server, redis_server, gauge_file):
    shared = {"api_keys": KEYS, "rate_limit": "3/hour", "redis_url": redis_server.url}
    replicas = [start_server(**shared, redis_timeout_s=30) for _ in range(2)]
    for key in (KEY, OTHER_KEY):
        replies = [
            replica.post(POINT, content=gauge_file, headers=bearer(key)) for replica in replicas * 3
        ]
        assert [reply.status_code for reply in replies] == [200] * 3 + [429] * 3
    assert KEY not in str(redis_server.client.keys())


def test_no_cors_by_default(client):
    reply = client.get("/healthz", headers={"origin": ORIGIN})
    assert "access-control-allow-origin" not in reply.headers


@pytest.mark.parametrize(("origin", "allowed"), [(ORIGIN, ORIGIN), ("https://example.com", None)])
def test_cors(start_server, origin, allowed):
    client = start_server(api_keys=KEYS, cors_origins=f"http://localhost:3000, {ORIGIN}")
    asks = {
        "access-control-request-method": "POST",
        "access-control-request-headers": "authorization,content-type",
    }
    preflight = client.options(POINT, headers={"origin": origin} | asks)
    assert preflight.is_success == bool(allowed)
    refusal = client.post(POINT, headers={"origin": origin})
    assert refusal.status_code == 401
    assert refusal.headers.get("access-control-allow-origin") == allowed
