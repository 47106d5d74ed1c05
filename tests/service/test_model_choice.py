"""Promotions, pins and damage, as a running server and the command line meet them."""

import gc
import json
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from service.cli import app
from service.models import Models, open_store
from service.settings import Settings

POINT = "/v1/points?lat=61.1&lon=25.2"


@pytest.fixture(autouse=True)
def data_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("NORDRAIN_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("NORDRAIN_MODEL_POLL_S", "0.02")
    return tmp_path / "data"


def nordrain(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def add(make_weights):
    return lambda *how: nordrain("models", "add", make_weights(*how)).stdout.strip()


@pytest.fixture
def predicted(tmp_path, gauge_file):
    """The model that `nordrain predict` uses."""
    gauges, output = tmp_path / "gauges.csv", tmp_path / "rain.json"
    gauges.write_bytes(gauge_file)

    def model(*options):
        result = nordrain("predict", gauges, "-o", output, "--resolution-km", 50, *options)
        assert result.exit_code == 0
        return json.loads(output.read_text())["model"]

    return model


def damage(data_dir, version):
    (data_dir / "models" / "versions" / version / "model.safetensors").write_bytes(b"rot")


def test_the_commands(add, make_weights, predicted, shipped_model, tmp_path, data_dir):
    (tmp_path / "scores.json").write_text('{"crps_mm": 0.61}')
    added = nordrain("models", "add", make_weights("new"), "--scores", tmp_path / "scores.json")
    version, rotten = added.stdout.strip(), add("rotten")
    damage(data_dir, rotten)
    assert json.loads(nordrain("models", "show", version).stdout)["scores"] == {"crps_mm": 0.61}
    assert (predicted(), predicted("--model", version)) == (shipped_model.version, version)

    assert version in nordrain("models", "promote", version, "--force").stdout
    assert (predicted(), predicted("--model", "shipped")) == (version, shipped_model.version)
    rows = sorted(line.split()[:3] for line in nordrain("models", "list").stdout.splitlines())
    assert rows == sorted(
        [["*", version, "added"], [rotten, "damaged"], [shipped_model.version, "shipped"]]
    )

    assert "shipped" in nordrain("models", "rollback").stdout
    assert predicted() == shipped_model.version


def test_a_model_that_overflows_is_not_promoted(add):
    result = nordrain("models", "promote", add("wild", 1e20), "--force")
    assert result.exit_code == 1 and "not finite" in result.stderr
    assert open_store(Settings()).history() == ["shipped"]


def test_a_model_file_in_the_settings_wins(add, make_weights, predicted, monkeypatch):
    monkeypatch.setenv("NORDRAIN_MODEL_PATH", str(make_weights("own")))
    assert "wins" in nordrain("models", "promote", add("promoted"), "--force").stderr
    assert predicted().startswith("own-")
    assert "* own-" in nordrain("models", "list").stdout


def test_promotions_under_load_drop_no_request(start_server, add, gauge_file, wait_until):
    client, stop, answers = start_server(cache_lifetime_s=60), threading.Event(), []
    shipped, first, second = client.get("/readyz").json()["model"], add("first"), add("second")

    def call(caller):
        while not stop.is_set():
            # One caller repeats itself, and so meets the cache.
            reply = client.post(f"{POINT}&seed={caller * len(answers)}", content=gauge_file)
            answers.append((caller, reply.status_code, reply.json()))

    def all_get(version):
        latest = {caller: answer.get("model") for caller, _, answer in list(answers)}
        return list(latest.values()) == [version] * 3

    steps = [(["promote", first, "--force"], first), (["promote", second, "--force"], second)]
    steps += [(["rollback"], first), (["rollback"], shipped)]
    with ThreadPoolExecutor(3) as pool:
        callers = [pool.submit(call, caller) for caller in range(3)]
        try:
            wait_until(lambda: all_get(shipped))
            for command, version in steps:
                assert nordrain("models", *command).exit_code == 0
                wait_until(lambda version=version: all_get(version))
        finally:
            stop.set()
    assert [caller.exception() for caller in callers] == [None] * 3
    assert {status for _, status, _ in answers} == {200}
    # Each version always gives its own answer, and never another's under its name.
    means = {(answer["model"], answer["points"][0]["mean_mm"]) for _, _, answer in answers}
    assert len(means) == len(dict(means)) == len(set(dict(means).values())) == 3


def test_a_corrupt_version_is_refused_and_the_old_one_serves(
    start_server, add, make_weights, predicted, data_dir, gauge_file, wait_until, problem_of
):
    old, file = add("old"), make_weights("new")
    new = nordrain("models", "add", file).stdout.strip()
    nordrain("models", "promote", old, "--force")
    client = start_server()
    # The gate is the last moment at which the store has checked the version.
    open_store(Settings()).promote(new, lambda weights: damage(data_dir, new))

    wait_until(lambda: client.get("/readyz").json()["status"] == "degraded")
    for server in (client, start_server()):
        ready = server.get("/readyz").json()
        assert (ready["model"], ready["model_source"]) == (old, "promoted")
        assert new in ready["warnings"][0] and str(data_dir) not in str(ready)
        assert server.post(POINT, content=gauge_file).json()["model"] == old
    assert predicted() == old
    pinned = client.post(f"{POINT}&model={new}", content=gauge_file)
    assert "damaged" in problem_of(pinned, 422)["detail"]

    nordrain("models", "add", file)
    wait_until(lambda: client.get("/readyz").json()["status"] == "ready")
    assert client.post(POINT, content=gauge_file).json()["model"] == new


def test_a_damaged_pointer_keeps_the_model_in_use(add, data_dir, shipped_model):
    version = add("good")
    nordrain("models", "promote", version, "--force")
    models = Models(Settings(), shipped_model)
    (data_dir / "models" / "current.json").write_text("{")
    models.refresh()
    assert models.get().version == version and "current.json" in models.in_use.problem


def test_a_request_may_pin_a_version(start_server, add, shipped_model, observations, gauge_file):
    current, other = add("current"), add("other")
    nordrain("models", "promote", current, "--force")
    client, shipped = start_server(), shipped_model.version
    for pin, version in [(None, current), (other, other), ("shipped", shipped), (shipped, shipped)]:
        reply = client.post(POINT, json={"observations": observations, "model": pin})
        assert reply.json()["model"] == version
    assert client.post(f"{POINT}&model={other}", content=gauge_file).json()["model"] == other


def test_a_pin_cannot_name_a_path(start_server, add, make_weights, observations, problem_of):
    version, client = add("good"), start_server()
    for pin in (str(make_weights("loose")), f"../versions/{version}", "", "\0", "x" * 5000):
        reply = client.post(POINT, json={"observations": observations, "model": pin})
        assert problem_of(reply, 422)["errors"][0]["field"] == "model"


def test_loaded_versions_share_the_terrain_and_are_bounded(add, shipped_model):
    models = Models(Settings(max_loaded_models=2), shipped_model)
    loaded = [weakref.ref(models.get(add(name)).weights.model) for name in "abc"]
    gc.collect()
    assert [model() is not None for model in loaded] == [False, True, True]
    assert models.get(add("d")).terrain is shipped_model.terrain
