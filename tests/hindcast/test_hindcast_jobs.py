import datetime as dt
import threading
import zipfile
from contextlib import ExitStack
from http.client import HTTPConnection, IncompleteRead
from io import BytesIO

import pandas as pd
import pytest
import xarray as xr

from nordrain import cancellation
from service.api import hindcasts
from service.freshness import utc_now
from service.hindcasts.jobs import JobStore
from service.hindcasts.running import run_job
from service.models import open_store
from service.settings import load_settings
from service.worker.records import HEARTBEAT, Heartbeat, Records
from standins.forks import forked_nordrain
from standins.processes import wait_until
from standins.server import serving

KEY, OTHER_KEY = "a" * 16, "b" * 16
PATH = "/v1/hindcasts"
MAP = {"bbox": "24.8,60.8,25.6,61.3", "resolution_km": 10, "fields": "mean_mm"}


@pytest.fixture
def serve(model, tmp_path, configure):
    """Start a server and return a client. Unless told otherwise, a worker seems to be alive."""
    configure(data_dir=tmp_path / "data", api_keys=f"{KEY},{OTHER_KEY}", device="cpu")
    configure(worker_poll_s=0.05, feeds_off="dmi,fmi,frost,smhi")

    def serve(heartbeat_age=dt.timedelta(0), **changed):
        configure(**changed)
        settings = load_settings()
        if heartbeat_age is not None:
            heartbeat = Heartbeat(at=utc_now() - heartbeat_age, off=[])
            Records(settings.data_dir).write(HEARTBEAT, heartbeat)
        client = stack.enter_context(serving(model, **dict(settings)))
        client.headers["X-API-Key"] = KEY
        return client

    with ExitStack() as stack:
        yield serve


@pytest.fixture
def stored(tmp_path):
    return lambda: sorted(p.name for p in tmp_path.glob("data/hindcasts/*/**/*") if p.is_file())


def work_here():
    """Do the oldest job as the worker's child does, without waiting for a process to start."""
    settings = load_settings()
    assert run_job(JobStore(settings).all()[0], settings)


def test_a_worker_on_redis_does_jobs_and_drops_a_cancelled_one(
    serve, week, week_file, stored, tmp_path, redis_server
):
    """The manual's test runs a job on SQLite."""
    client = serve(heartbeat_age=None, redis_url=redis_server.url)
    with forked_nordrain("worker", tmp_path / "worker.log") as worker:
        worker.wait_for_log("The worker is running")
        years = pd.concat([week, week[:1].assign(date="2060-01-01")]).to_parquet()
        long = client.post(PATH, params=MAP, content=years).headers["Location"]
        reply = client.post(PATH, params=MAP | {"f": "zarr"}, content=week_file.read_bytes())
        assert (reply.status_code, reply.json()["state"]) == (202, "queued")
        short = reply.headers["Location"]
        assert client.get(f"{short}/result").status_code == 409

        def status(path):
            threading.Event().wait(0.2)
            return client.get(path).json()

        worker.wait_until(lambda: status(long).get("days_done"))
        assert client.get(long).json()["days"] == 13_150
        keys = redis_server.client.keys()
        assert any(b"hindcasts" in key for key in keys), keys  # the job's lock
        redis_server.client.flushall()  # as a restart would
        assert client.delete(long).status_code == 204
        assert client.get(long).status_code == 404
        worker.wait_until(lambda: status(short)["state"] == "done")

    done = client.get(short).json()
    assert (done["days_done"], done["missing_days"], done["dropped_rows"]) == (7, 2, 4)
    zipfile.ZipFile(BytesIO(client.get(done["result"]).content)).extractall(tmp_path / "r.zarr")
    rest = client.get(done["result"], headers={"Range": "bytes=100-"})
    assert (rest.status_code, rest.content) == (206, client.get(done["result"]).content[100:])
    assert xr.load_dataset(tmp_path / "r.zarr").mean_mm.notnull().any(["y", "x"]).sum() == 5
    assert stored() == ["order.json", "result", "state.json"]
    assert done["id"] not in worker.log and "negative" not in worker.log
    assert "Traceback" not in worker.log


def test_a_job_keeps_its_model_and_is_its_keys_alone(
    serve, model, week, areas_file, make_weights, stored
):
    client = serve()
    files = {
        "observations": week.drop(columns=["lat", "lon"]).to_parquet(),
        "stations": week.groupby("id")[["lat", "lon"]].first().to_csv().encode(),
        "areas": areas_file.read_bytes(),
    }
    asked = {"f": "csv", "members": 2, "sum_days": "2,3", "end": "2024-01-03"}
    path = client.post(PATH, params=asked, files=files).headers["Location"]
    store = open_store(load_settings())
    store.promote(store.add(make_weights("newer")).version, gate=lambda _: None)
    work_here()

    for method, url in (("GET", path), ("GET", f"{path}/result"), ("DELETE", path)):
        assert client.request(method, url, headers={"X-API-Key": OTHER_KEY}).status_code == 404
        assert client.request(method, url, headers={"X-API-Key": ""}).status_code == 401
    rain = pd.read_csv(BytesIO(client.get(f"{path}/result").content))
    assert set(rain.model) == {model.version}
    assert rain.sum_3d_mean_mm.notna().tolist() == [False] * 4 + [True] * 2
    assert client.delete(path).status_code == 204
    assert stored() == []


def test_bad_input_is_refused_at_once_if_small_and_else_by_the_worker(serve, week, stored):
    client = serve(max_hindcast_days=9, max_hindcast_values=300)
    hourly = pd.concat([week[:1], week[:1].assign(date="2024-01-01 18:00")])
    cases = [
        (week.drop(columns="date"), 422, "no date column"),
        (week.rename(columns={"lat": "lon", "lon": "lat"}), 422, "look swapped"),
        (hourly, 422, "another time at the same place"),
        (week.replace("2024-01-07", "2024-01-17"), 413, "limit (max_hindcast_days) is 9"),
        (week.replace("2024-01-07", "2024-01-08"), 413, "the limit is 300 values"),
    ]
    for table, status, message in cases:
        reply = client.post(PATH, params=MAP, content=table.to_csv(index=False))
        assert (reply.status_code, message in reply.text, stored()) == (status, True, []), message

    # The server never unpacks Parquet, however small.
    for table, _, message in cases:
        path = client.post(PATH, params=MAP, content=table.to_parquet()).headers["Location"]
        work_here()
        assert client.get(path).json()["state"] == "failed"
        assert message in client.get(path).json()["error"]
        assert message in client.get(f"{path}/result").json()["detail"]
        assert stored() == ["order.json", "state.json"]
        client.delete(path)


def test_a_caller_who_hangs_up_leaves_no_job(serve, week_file, stored, monkeypatch):
    client = serve()
    connection = HTTPConnection("127.0.0.1", client.base_url.port, 60)
    sent, told = threading.Event(), []

    def vet_until_hung_up(*_):
        sent.wait(60)
        connection.close()
        told.append(cancellation._stop.get().wait(60))

    monkeypatch.setattr(hindcasts, "vet", vet_until_hung_up)
    connection.request("POST", PATH, week_file.read_bytes(), {"X-API-Key": KEY})
    sent.set()
    wait_until(lambda: told and not client.lanes.small.admitted)
    assert (told, stored()) == ([True], [])


def test_a_download_that_stalls_is_given_up(serve, week_file, caplog):
    client = serve(send_timeout_s=0.1)
    path = client.post(PATH, params=MAP, content=week_file.read_bytes()).headers["Location"]
    work_here()
    JobStore(load_settings()).all()[0].result.write_bytes(bytes(30_000_000))
    connection = HTTPConnection("127.0.0.1", client.base_url.port, 60)
    connection.request("GET", f"{path}/result", None, {"X-API-Key": KEY, "Connection": "close"})
    with connection.getresponse() as stalled:
        wait_until(lambda: "without completing" in caplog.text)
        with pytest.raises(IncompleteRead):
            stalled.read()


def test_a_job_expires_with_no_worker_to_remove_it(serve, week_file, stored):
    client = serve(hindcast_lifetime_s=1)
    reply = client.post(PATH, content=week_file.read_bytes())
    assert reply.status_code == 202
    wait_until(lambda: not stored())
    assert "expired" in client.get(reply.headers["Location"]).json()["detail"]


@pytest.mark.parametrize("age", [None, dt.timedelta(minutes=3)])
def test_without_a_live_worker_nothing_is_taken(serve, week_file, stored, age):
    reply = serve(heartbeat_age=age).post(PATH, content=week_file.read_bytes())
    assert (reply.status_code, reply.headers["Retry-After"], stored()) == (503, "60", [])


def test_bad_choices_and_too_many_jobs_are_refused_at_once(serve, week_file):
    client, table = serve(max_hindcasts=1), week_file.read_bytes()
    for query in ("f=csv", "quantiles=2", "sum_days=3", "model=absent", "scheduler=x", "start=1"):
        assert client.post(f"{PATH}?{query}", content=table).status_code == 422, query
    assert "Swap" in client.post(f"{PATH}?start=2024-01-03&end=2024-01-01", content=table).text
    assert "no gauges yet" in client.post(f"{PATH}?archive=true").text
    assert client.post(PATH, json={"observations": []}).status_code == 422
    assert client.post(PATH).status_code == 422
    assert client.post(f"{PATH}?bbox=nordic&members=99", content=table).status_code == 413
    assert [client.post(PATH, content=table).status_code for _ in range(2)] == [202, 429]
    assert client.post(PATH, content=table, headers={"X-API-Key": OTHER_KEY}).status_code == 202
