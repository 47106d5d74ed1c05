"""Real processes, over real connections."""

import datetime as dt
import json
import re

import httpx
import psutil

from ingest.archive import analysis_days, ngcd_days
from service.api.answering import CACHE_STATUS
from service.settings import load_settings
from service.worker.queue import Worker
from service.worker.records import Records
from standins.cds import serve_cds
from standins.feeds import scatter
from standins.processes import PATIENCE_S, wait_until

NGCD_DAY = dt.date(2025, 1, 1)
REQUEST = {
    "observations": [{"lat": 61.0, "lon": 25.0, "precipitation_mm": 3.2}],
    "points": [{"lat": 61.1, "lon": 25.2}],
}
SHORT_TRAINING = """
crop_km = 64
cpu_tasks_per_step = 1
cpu_learning_rate = 1e-30  # moves no weight, so the result ties at the gate, and passes
validations = 1
validation_steps = 1
checkpoint_seconds = 0
"""


def readiness(server):
    return httpx.get(f"{server.url}/readyz", timeout=PATIENCE_S).json()


def have_ended(processes):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, processes))


def test_from_the_providers_to_a_stored_day_and_a_promoted_model(
    feeds, redis_server, configure, start, command, data_dir, tmp_path
):
    (config := tmp_path / "short.toml").write_text(SHORT_TRAINING + "steps = 1")
    configure(redis_url=redis_server.url, redis_timeout_s=30, model_poll_s=0.1, log_level="debug")
    configure(ngcd_since=NGCD_DAY, retrain_every_days=7, retrain_config=config)
    configure(backfill_days=10)  # the gate needs ten rainy days, each with ten gauges
    feeds.stations = {source: scatter(source, 3) for source in feeds.stations}
    feeds.huddle()
    maps, records, today = analysis_days(data_dir), Records(data_dir), feeds.last_day()

    with serve_cds({"26_03": [NGCD_DAY]}) as cds:
        configure(**cds.settings)
        servers = [start("serve") for _ in range(2)]
        assert [readiness(server)["latest_day"] for server in servers] == [None, None]
        assert (feeds.requests, cds.calls) == ([], []), "a server alone contacts no provider"
        worker = start("worker")
        jobs = ("gauges", "analysis", "ngcd", "retraining")
        worker.wait_until(lambda: all(records.read(job).finished for job in jobs))
    assert [records.read(job).errors for job in jobs] == [[]] * 4
    assert ngcd_days(data_dir).info(NGCD_DAY)["job"] in cds.jobs
    shipped = maps.info(today)["model"]
    for server in servers:
        server.wait_until(lambda server=server: readiness(server)["latest_day"])
        ready = readiness(server)
        assert (ready["status"], ready["redis"], ready["model"]) == ("ready", "up", shipped)
        assert ready["latest_day"] >= str(today) and 0 <= ready["data_age_hours"] <= 25

    # Redis comes back empty, and the worker carries on.
    redis_server.kill()
    worker.wait_until(lambda: records.heartbeat().problem)
    status = command("status").stdout
    assert "Jobs wait for Redis" in status
    redis_server.start()

    offered = re.search(r"on offer: nordrain (models promote (\S+))", status)
    promotion = command(offered[1])
    assert promotion.exit_code == 0 and "days of the archive, CRPS is" in promotion.stdout
    assert "on offer" not in command("status").stdout
    worker.wait_until(lambda: maps.info(today)["model"] == offered[2])
    for server in servers:
        server.wait_until(lambda server=server: readiness(server)["model"] == offered[2])
        server.wait_until(lambda server=server: readiness(server)["redis"] == "up")
    replies = [httpx.post(f"{s.url}/v1/points", json=REQUEST, timeout=PATIENCE_S) for s in servers]
    assert [reply.json()["model"] for reply in replies] == [offered[2]] * 2
    assert [reply.headers[CACHE_STATUS] for reply in replies] == ["miss", "hit"]

    worker.terminate()
    assert worker.wait(PATIENCE_S) == 0
    assert "not running" in command("status").stdout
    written = worker.log + "".join(path.read_text() for path in records.folder.glob("*.json"))
    assert "Traceback" not in written
    for secret in (cds.key, feeds.feeds.frost_client_id, redis_server.password):
        assert secret not in written


def test_a_killed_worker_is_replaced_and_its_jobs_are_finished(
    feeds, configure, start, data_dir, tmp_path
):
    (config := tmp_path / "endless.toml").write_text(SHORT_TRAINING + "minutes = 60")
    configure(retrain_every_days=7, retrain_config=config)
    feeds.fail("fmi", "hang")
    records = Records(data_dir)

    at_once = "from service.worker import process; process.RESTART_AFTER_S = 0"
    server = start("serve --with-worker", at_once)
    server.wait_until(lambda: feeds.requests_to("fmi"))
    server.wait_until(lambda: list(data_dir.glob("retraining/*/checkpoint.safetensors")))
    children = psutil.Process(server.pid).children()
    (worker,) = (child for child in children if "spawn_main" in " ".join(child.cmdline()))
    training = worker.children(recursive=True)
    worker.suspend()  # or it might fetch the gauges once FMI is back
    feeds.recover()
    assert training and records.read("gauges").finished is None
    worker.kill()
    server.wait_for_log("The worker ended with status -9")
    wait_until(lambda: have_ended(training))

    # The maps are made while the training, resumed from its checkpoint, goes on.
    server.wait_until(lambda: len(analysis_days(data_dir).dates()) >= 3)
    server.wait_for_log("from step [1-9]")
    server.wait_until(lambda: readiness(server)["latest_day"])
    family = psutil.Process(server.pid).children(recursive=True)
    server.terminate()
    assert server.wait(PATIENCE_S) == 0
    wait_until(lambda: have_ended(family))
    assert records.heartbeat().stopped
    assert records.read("retraining").finished is None


def test_a_message_is_json_and_holds_only_a_jobs_name(redis_server, configure):
    configure(redis_url=redis_server.url)
    worker = Worker(load_settings())
    worker.look_for_work()
    worker.look_for_work()
    (message,) = map(json.loads, redis_server.client.lrange("huey.redis.nordrain", 0, -1))
    assert (message["value"]["args"], message["value"]["kwargs"]) == (["gauges"], {})
