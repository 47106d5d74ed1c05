import json
import logging
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from service.logs import formatter
from service.settings import Settings

KEY = "hush-key-0123456789"
POINT = "/v1/points?lat=61.2345&lon=25"
WEBSOCKET = {
    "connection": "upgrade",
    "upgrade": "websocket",
    "sec-websocket-key": "A" * 22 + "==",
    "sec-websocket-version": "13",
}


def samples(client, name):
    families = text_string_to_metric_families(client.get("/metrics").text)
    found = [sample for family in families for sample in family.samples if sample.name == name]
    return {tuple(sample.labels.values()): sample.value for sample in found}


def test_metrics_count_and_callers_choose_no_label(start_server, shipped_model, gauge_file):
    client = start_server(cache_lifetime_s=600)
    for body in (gauge_file, gauge_file, b"nonsense"):
        client.post(POINT, content=body)
    for number, method in enumerate(["PROPFIND", "SEARCH", "GET", "GET"]):
        client.request(method, f"/path-{number}")
    assert samples(client, "nordrain_requests_total") == {
        ("POST", "/v1/points", "200"): 2,
        ("POST", "/v1/points", "422"): 1,
        ("other", "other", "404"): 2,
        ("GET", "other", "404"): 2,
    }
    assert samples(client, "nordrain_request_seconds_count")[("/v1/points",)] == 3
    assert samples(client, "nordrain_cache_lookups_total") == {("hit",): 1, ("miss",): 1}
    assert samples(client, "nordrain_model_info") == {("shipped", shipped_model.version): 1}


def test_a_secret_in_an_exception_is_masked():
    settings = Settings(api_keys=KEY, redis_url="redis://:hush%22@127.0.0.1:1", log_format="json")
    error = OSError(f'{KEY} and hush" failed')
    record = logging.makeLogRecord(
        {"msg": "at %s", "args": (KEY,), "exc_info": (OSError, error, None), "more": [KEY]}
    )
    line = formatter(settings).format(record)
    assert "hush" not in line and json.loads(line)["exception"] == "OSError: *** and *** failed"


def test_serve_logs_json_without_secrets_or_data_and_stops_cleanly(gauge_file, redis_server):
    settings = {"API_KEYS": KEY, "REDIS_URL": redis_server.url, "LOG_LEVEL": "debug"}
    env = os.environ | {f"NORDRAIN_{name}": value for name, value in settings.items()}
    command = [Path(sys.executable).with_name("nordrain"), "serve", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=env, **pipes) as server:
        lines = []
        try:
            while not (url := re.search(r"http://127\.0\.0\.1:\d+", "".join(lines[-1:]))):
                lines.append(next(server.stdout))
            options = {"timeout": 60, "trust_env": False, "headers": {"x-api-key": KEY}}
            with httpx.Client(base_url=url[0], **options) as client:
                replies = [
                    client.post(POINT, content=gauge_file + b"hush,61,26,1"),
                    client.post(POINT, content=gauge_file + b"hush,61,26,-1"),
                    client.post(POINT, headers={"x-api-key": "hush-wrong"}),
                    client.get("/hush?key=hush", headers=WEBSOCKET | {"x-request-id": "hush"}),
                ]
                redis_server.kill()
                replies.append(client.post(POINT, content=gauge_file))
        finally:
            server.send_signal(signal.SIGINT)
        lines += server.stdout
    assert server.returncode == 0
    assert not re.search(rf"hush|61\.2345|Traceback|{redis_server.password}", "".join(lines))
    events = [json.loads(line) for line in lines]
    assert all({"timestamp", "level", "event"} <= set(event) for event in events)
    logged = [(e["request_id"], e["status"]) for e in events if e["event"] == "request"]
    assert logged == [(reply.headers["x-request-id"], reply.status_code) for reply in replies]
    assert [status for _, status in logged] == [200, 422, 401, 404, 200]
