"""Formats, compression, the probes, and the OpenAPI document."""

import io
import json
import re

import numpy as np
import pytest
import xarray as xr
from matplotlib.image import imread

from nordrain import read_gauges
from service.api import schemas

BOX = (24.8, 60.8, 25.7, 61.3)
SMALL_GRID = "/v1/grid?bbox=24.8,60.8,25.7,61.3&resolution_km=3"


def test_json_and_netcdf_hold_what_the_library_gives(client, shipped_model, gauge_file, tmp_path):
    expected = shipped_model.grid(
        read_gauges(gauge_file), bbox=BOX, resolution_km=3, quantiles=[0.9], members=2, seed=5
    )
    call = f"{SMALL_GRID}&quantiles=0.9&members=2&seed=5"
    as_json = client.post(call, content=gauge_file).json()
    (tmp_path / "rain.nc").write_bytes(client.post(f"{call}&f=netcdf", content=gauge_file).content)
    with xr.open_dataset(tmp_path / "rain.nc") as as_netcdf:
        for name in ("x", "y", *expected.data_vars):
            np.testing.assert_allclose(np.array(as_json[name], float), expected[name], rtol=1e-3)
            np.testing.assert_allclose(as_netcdf[name], expected[name], rtol=1e-6)


def test_a_picture_gets_the_fields_that_it_needs(client, gauge_file):
    reply = client.post(f"{SMALL_GRID}&f=png&fields=gamma_shape", content=gauge_file)
    assert min(imread(io.BytesIO(reply.content)).shape[:2]) > 300
    assert "content-encoding" not in reply.headers


def test_fields_picks_what_comes_back(client, gauge_file):
    answer = client.post(f"{SMALL_GRID}&fields=mean_mm", content=gauge_file).json()
    assert "mean_mm" in answer and "wet_probability" not in answer


def test_the_mask_can_be_lifted(client, gauge_file):
    open_sea = "/v1/grid?bbox=19.5,61.5,19.8,61.6&resolution_km=5"
    assert client.post(open_sea, content=gauge_file).json()["mean_mm"][0][0] is None
    assert client.post(f"{open_sea}&mask=false", content=gauge_file).json()["mean_mm"][0][0] >= 0


@pytest.mark.parametrize(
    ("accept", "query", "media_type"),
    [
        ("*/*", "", "application/json"),
        ("text/html, *; q=.2, */*; q=.2", "", "application/json"),
        ("application/x-netcdf, */*", "", "application/x-netcdf"),
        ("application/json;q=0.5, application/x-netcdf", "", "application/x-netcdf"),
        ("application/json;q=0, */*", "", "application/x-netcdf"),
        ("image/*", "", "image/png"),
        ("image/tiff", "", "image/tiff; application=geotiff; profile=cloud-optimized"),
        ("text/csv", "", "text/csv; charset=utf-8"),
        ("image/png", "&f=json", "application/json"),
    ],
)
def test_negotiation(client, gauge_file, accept, query, media_type):
    reply = client.post(SMALL_GRID + query, content=gauge_file, headers={"accept": accept})
    assert reply.headers["content-type"] == media_type


def test_nothing_acceptable(client, problem_of, gauge_file):
    reply = client.post(SMALL_GRID, content=gauge_file, headers={"accept": "text/html"})
    assert "image/png" in problem_of(reply, 406)["detail"]


def test_gzip_only_on_request(client, gauge_file):
    zipped, plain = (
        client.post(SMALL_GRID, content=gauge_file, headers={"accept-encoding": encoding})
        for encoding in ("gzip", "identity")
    )
    assert zipped.headers["content-encoding"] == "gzip"
    assert "content-encoding" not in plain.headers
    assert zipped.content == plain.content


@pytest.mark.parametrize("path", [SMALL_GRID, "/openapi.json"])
def test_gzip_follows_its_weight(client, gauge_file, path):
    method, content = ("POST", gauge_file) if path == SMALL_GRID else ("GET", None)
    for accepted, encoding in {"gzip;q=0": None, "br, gzip; q=0.5": "gzip", "nogzip": None}.items():
        reply = client.request(method, path, content=content, headers={"accept-encoding": accepted})
        assert reply.headers.get("content-encoding") == encoding
        assert "Accept-Encoding" in reply.headers["vary"] and reply.json()


def test_a_points_id_comes_back_as_it_was_given(ask):
    ids = [7, "7", 0, "007", -(2**62), 2.5, 2**64]
    points = ask(points=[{"id": id, "lat": 61.1, "lon": 25.2} for id in ids]).json()["points"]
    assert [point["id"] for point in points] == [*ids[:-2], "2.5", str(2**64)]


def test_netcdf_is_never_gzipped(client, gauge_file):
    reply = client.post(f"{SMALL_GRID}&f=netcdf", content=gauge_file)
    assert "gzip" in reply.request.headers["accept-encoding"]
    assert reply.content.startswith(b"\x89HDF") and "content-encoding" not in reply.headers


def test_probes_and_home(client, shipped_model):
    assert client.get("/healthz").json() == {"status": "alive"}
    assert client.get("/readyz").json() == {
        "status": "ready",
        "model": shipped_model.version,
        "model_source": "shipped",
        "redis": "off",
        "latest_day": None,
        "data_age_hours": None,
        "warnings": [],
    }


@pytest.mark.parametrize(
    ("path", "model"),
    [
        ("/v1/points", schemas.PointsAnswer),
        ("/v1/grid", schemas.GridAnswer),
        ("/v1/areas", schemas.AreasAnswer),
        ("/v1/check", schemas.CheckAnswer),
    ],
)
def test_every_example_runs_and_fits_the_schema(client_with_days, path, model):
    client = client_with_days
    operation = client.get("/openapi.json").json()["paths"][path]["post"]
    examples = [
        (media_type, example["value"])
        for media_type, content in operation["requestBody"]["content"].items()
        for example in content.get("examples", {}).values()
    ]
    assert len(examples) >= 2
    documented = operation["responses"]["200"]["content"]["application/json"]["schema"]
    assert documented["$ref"].endswith(model.__name__)
    for media_type, value in examples:
        body = value if isinstance(value, str) else json.dumps(value)
        reply = client.post(path, content=body, headers={"content-type": media_type})
        assert reply.status_code == 200, reply.text
        model.model_validate_json(reply.content, strict=True)


def test_every_reference_in_the_document_resolves(client):
    document = client.get("/openapi.json")
    known = {f"#/components/schemas/{name}" for name in document.json()["components"]["schemas"]}
    assert set(re.findall(r'"\$ref":"(.*?)"', document.text)) == known
