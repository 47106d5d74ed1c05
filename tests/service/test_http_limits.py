"""Requests past a limit are refused before the model runs, with a cure that works."""

import re
import socket
from contextlib import closing
from http.client import HTTPConnection
from types import SimpleNamespace

import pytest

from nordrain.formats import FORMATS
from service.choices import GridChoices
from service.prediction import Tables, plan_grid
from service.settings import Settings


def many_gauges(count):
    return [
        {"lat": 60 + i // 250 * 0.01, "lon": 23 + i % 250 * 0.02, "precipitation_mm": i % 7}
        for i in range(count)
    ]


@pytest.fixture
def without_model(start_server, shipped_model):
    """A server on which any use of the model would be a 500."""
    return start_server(SimpleNamespace(version=shipped_model.version))


def test_the_defaults_admit_50000_gauges(ask):
    assert ask(observations=many_gauges(50_000)).status_code == 200


def test_the_defaults_admit_the_nordic_grid_as_netcdf(observations):
    choices = GridChoices(bbox="nordic", quantiles=[0.1, 0.5, 0.9], thresholds_mm=[1, 10])
    plan = plan_grid(Tables(observations), choices, FORMATS["netcdf"], Settings())
    assert plan.target.grid.shape == (2020, 1550)


@pytest.mark.parametrize(
    ("table", "limit"), [("observations", 50_000), ("points", 100_000), ("background", 250_000)]
)
def test_too_many_rows(without_model, problem_of, observations, table, limit):
    body = {"observations": observations, table: [{"lat": 61, "lon": 25}] * (limit + 1)}
    reply = without_model.post("/v1/points", json={"points": [{"lat": 61, "lon": 25}]} | body)
    assert f"{limit:,}" in problem_of(reply, 413)["detail"]


@pytest.mark.parametrize("call", ["points?lat=61&lon=25", "grid?bbox=nordic"])
def test_too_many_members(without_model, problem_of, gauge_file, call):
    reply = without_model.post(f"/v1/{call}&members=1001", content=gauge_file)
    assert "(max_members) is 1,000" in problem_of(reply, 413)["detail"]


def test_too_many_cells_times_members(without_model, problem_of, gauge_file):
    reply = without_model.post("/v1/grid?f=netcdf&bbox=nordic&members=100", content=gauge_file)
    detail = problem_of(reply, 413)["detail"]
    assert "100,000,000" in detail and re.search(r"resolution_km\D+2\b", detail)


def test_the_nordic_grid_at_1_km_is_too_large_for_json(without_model, problem_of, gauge_file):
    reply = without_model.post("/v1/grid?bbox=nordic&resolution_km=1", content=gauge_file)
    detail = problem_of(reply, 413)["detail"]
    assert "10,000,000" in detail and "resolution_km=2" in detail and "f=netcdf" in detail


@pytest.mark.parametrize("name", ["covjson", "csv", "geojson"])
def test_every_text_format_has_that_limit(without_model, problem_of, gauge_file, name):
    call = f"/v1/grid?f={name}&bbox=nordic&resolution_km=1"
    detail = problem_of(without_model.post(call, content=gauge_file), 413)["detail"]
    assert f"too many for {name}" in detail and "10,000,000" in detail


def test_the_columns_that_a_table_repeats_count(without_model, problem_of, gauge_file):
    call = "/v1/grid?f=csv&bbox=nordic&resolution_km=1&fields=mean_mm"
    assert "9 at each" in problem_of(without_model.post(call, content=gauge_file), 413)["detail"]


def test_the_cures_work(start_server, problem_of, gauge_file):
    client = start_server(max_json_values=5000)
    detail = problem_of(client.post("/v1/grid", content=gauge_file), 413)["detail"]
    cures = re.findall(r"\w+=\w+", detail)
    assert len(cures) == 2
    for cure in cures:
        assert client.post(f"/v1/grid?{cure}", content=gauge_file).status_code == 200


def test_json_is_coarsened_only_when_no_resolution_is_given(start_server, gauge_file):
    client = start_server(default_json_cells=1000)
    coarse = client.post("/v1/grid", content=gauge_file).json()
    assert 500 < len(coarse["x"]) * len(coarse["y"]) <= 1000
    assert f"Coarsened to {coarse['resolution_km']} km" in coarse["warnings"][-1]

    fine = client.post("/v1/grid?resolution_km=1", content=gauge_file).json()
    assert fine["resolution_km"] == 1 and "Coarsened" not in str(fine["warnings"])


def test_a_body_declared_too_large_is_refused_unread(without_model):
    with socket.create_connection(("127.0.0.1", without_model.base_url.port), 60) as connection:
        connection.sendall(b"POST /v1/grid HTTP/1.1\r\nHost: x\r\nContent-Length: 40000001\r\n\r\n")
        assert connection.recv(1000).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize(
    ("path", "status"), [("/v1/grid", 413), ("/v1/grid?f=gif", 422), ("/x", 404)]
)
def test_a_client_that_sends_all_before_it_reads_gets_the_refusal(without_model, path, status):
    with closing(HTTPConnection("127.0.0.1", without_model.base_url.port, 60)) as connection:
        connection.request("POST", path, b" " * 41_000_000, {"Connection": "close"})
        assert connection.getresponse().status == status


@pytest.mark.parametrize("wrap", [b"".join, iter], ids=["with a length", "chunked"])
def test_the_body_limit(start_server, problem_of, gauge_file, wrap):
    client = start_server(max_body_bytes=1000)
    call, fitting = "/v1/points?lat=61&lon=25", [gauge_file, b"\n" * (1000 - len(gauge_file))]
    assert client.post(call, content=wrap(fitting)).status_code == 200
    reply = client.post(call, content=wrap([*fitting, b"\n"]))
    assert "1,000 bytes" in problem_of(reply, 413)["detail"]
