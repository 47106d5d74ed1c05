"""Predictions outlive Redis."""

import pytest

POINT = "/v1/points?lat=61.1&lon=25.2"


def redis_state(client):
    return client.get("/readyz").json()["redis"]


@pytest.mark.parametrize(("fail", "recover"), [("kill", "start"), ("freeze", "thaw")])
def test_redis_goes_and_comes_back(
    start_server, redis_server, gauge_file, wait_until, monkeypatch, caplog, fail, recover
):
    client = start_server(redis_url=redis_server.url, cache_lifetime_s=600, rate_limit="9999/day")
    wait_until(lambda: redis_state(client) == "up")
    expected = client.post(POINT, content=gauge_file).content

    getattr(redis_server, fail)()
    assert client.post(POINT, content=gauge_file).content == expected
    ready = client.get("/readyz")
    assert (ready.status_code, ready.json()["status"]) == (200, "degraded")
    assert ready.json()["redis"] == "down" and "Redis" in ready.json()["warnings"][0]
    assert 'nordrain_degraded{part="redis"} 1.0' in client.get("/metrics").text
    with monkeypatch.context() as patch:
        # Full speed means that no request so much as asks.
        patch.setattr(client.resources.redis, "_threads", None)
        assert client.post(POINT, content=gauge_file).content == expected

    getattr(redis_server, recover)()
    wait_until(lambda: client.post(POINT, content=gauge_file).headers["x-cache"] == "hit")
    assert "Redis is down" in caplog.text and redis_server.password not in caplog.text


def test_a_server_starts_without_its_redis(start_server, redis_server, gauge_file, wait_until):
    redis_server.kill()
    client = start_server(redis_url=redis_server.url, rate_limit="1/day")
    assert redis_state(client) == "down"
    assert [client.post(POINT, content=gauge_file).status_code for _ in range(2)] == [200, 429]
    redis_server.start()
    wait_until(lambda: redis_state(client) == "up")


def test_a_wrong_password_is_down_and_unsaid(start_server, redis_server, caplog):
    client = start_server(redis_url=redis_server.url.replace(redis_server.password, "hush"))
    assert redis_state(client) == "down"
    assert "AuthenticationError" in caplog.text
    assert "hush" not in caplog.text + client.get("/readyz").text


def test_a_full_redis_is_down(start_server, redis_server):
    redis_server.client.config_set("maxmemory", 1)
    assert redis_state(start_server(redis_url=redis_server.url)) == "down"
