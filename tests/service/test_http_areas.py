"""POST /v1/areas."""

import csv
import io
import json
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr

from nordrain import read_gauges
from nordrain.formats import FORMATS
from service.choices import AreaChoices
from service.prediction import Tables, plan_areas
from service.settings import Settings


@pytest.fixture
def ask(client, observations, catchments):
    defaults = {"observations": observations, "areas": catchments, "members": 4}
    return lambda query="", **body: client.post(f"/v1/areas?{query}", json=defaults | body)


def test_the_answer_is_the_librarys_with_100_members(client, shipped_model, gauge_file, catchments):
    files = {"observations": gauge_file, "areas": json.dumps(catchments)}
    areas = client.post("/v1/areas?quantiles=0.1,0.9&thresholds_mm=5", files=files).json()["areas"]
    expected = shipped_model.areas(
        read_gauges(gauge_file), catchments, quantiles=[0.1, 0.9], thresholds_mm=[5]
    )
    assert [(area["id"], len(area["members_mm"])) for area in areas] == [("=1+1", 100), (7, 100)]
    for name in (*expected.data_vars, "area_km2"):
        np.testing.assert_allclose([area[name] for area in areas], expected[name].T, rtol=1e-3)


def test_every_format_keeps_the_ids_and_the_values(ask, catchments, tmp_path):
    means_mm = [area["mean_mm"] for area in ask().json()["areas"]]

    features = ask("f=geojson").json()["features"]
    assert [feature["id"] for feature in features] == ["=1+1", 7]
    assert [feature["properties"]["mean_mm"] for feature in features] == means_mm
    assert features[0]["geometry"] == catchments["features"][0]["geometry"]

    rows = list(csv.DictReader(io.StringIO(ask("f=csv").content.decode("utf-8-sig"))))
    assert [row["id"] for row in rows] == ["'=1+1", "7"]
    assert [float(row["mean_mm"]) for row in rows] == means_mm

    (tmp_path / "rain.nc").write_bytes(ask("f=netcdf").content)
    with xr.open_dataset(tmp_path / "rain.nc") as rain:
        np.testing.assert_allclose(rain.mean_mm, means_mm, rtol=1e-3)


def test_a_property_can_be_the_id(ask):
    assert [area["id"] for area in ask("id_property=code").json()["areas"]] == ["c0", "c1"]


def test_geojson_alone_is_a_request_for_a_stored_day(client_with_days, catchments):
    alone = client_with_days.post("/v1/areas?day=latest&members=2", content=json.dumps(catchments))
    body = {"day": "latest", "members": 2, "areas": catchments}
    assert len(alone.json()["areas"]) == 2
    assert alone.content == client_with_days.post("/v1/areas", json=body).content


def test_any_geojson_file_may_be_the_body(client_with_days, catchments):
    def send(document, f="json"):
        return client_with_days.post(f"/v1/areas?day=latest&fields=mean_mm&f={f}", json=document)

    an_answer = send(catchments, "geojson").json()
    for document in (an_answer, catchments | {"date": "2001-01-01"}, catchments["features"]):
        assert send(document).content == send(catchments).content


def test_areas_without_ids_get_a_warning(ask, catchments):
    for feature in catchments["features"]:
        del feature["id"]
    assert "id_property" in ask().json()["warnings"][-1]
    assert not ask(id_property="code").json()["warnings"]


@pytest.mark.parametrize(
    ("change", "field", "hint"),
    [
        ({"areas": None}, "areas", "missing"),
        ({"areas": __file__}, "areas", "FeatureCollection"),
        ({"areas": {"type": "Point", "coordinates": [25, 61]}}, "areas", "no polygon"),
        ({"id_property": "name"}, "areas", "It has 'code'"),
        ({"members": 0, "quantiles": [0.5]}, "members", "100"),
        ({"fields": ["gamma_shape"]}, "fields", "exceedance_anywhere"),
        ({"type": "Feature"}, "type", "Unknown"),
        ({"query": "f=geotiff"}, "f", "geojson"),
    ],
)
def test_bad_requests(ask, problem_of, change, field, hint):
    problem = problem_of(ask(**change), 422)
    assert [fault["field"] for fault in problem["errors"]] == [field]
    assert hint in problem["detail"]


def three_ways(areas, gauge_file):
    return [
        {"content": areas},
        {"content": b'{"day": "latest", "areas": ' + areas + b"}"},
        {"files": {"observations": gauge_file, "areas": areas}},
    ]


def test_a_million_vertices_are_refused_unparsed(client, problem_of, gauge_file):
    unfinished = b'{"type": "Polygon", "coordinates": [[' + b"[25,61]," * 1_000_000
    for request in three_ways(unfinished, gauge_file):
        detail = problem_of(client.post("/v1/areas?day=latest", **request), 413)["detail"]
        assert "(max_area_vertices) is 500,000" in detail and "Simplify" in detail


@pytest.mark.parametrize("depth", [150, 900, 100_000])
def test_deep_nesting_is_refused(client, problem_of, gauge_file, depth):
    nested = b'{"type": "Polygon", "coordinates": ' + b"[" * depth + b"]" * depth + b"}"
    for request in three_ways(nested, gauge_file):
        detail = problem_of(client.post("/v1/areas", **request), 422)["detail"]
        assert "nested too deeply" in detail or "bad coordinates" in detail


def test_limits_come_before_the_model(start_server, problem_of, observations, catchments):
    client = start_server(SimpleNamespace(), max_area_values=50_000, max_json_values=1000)
    body = {"observations": observations, "areas": catchments, "members": 1000}
    assert "fewer areas" in problem_of(client.post("/v1/areas", json=body), 413)["detail"]
    refusal = problem_of(client.post("/v1/areas?f=netcdf", json=body), 413)
    assert "max_area_values" in refusal["detail"]


def test_effort_follows_the_cells_and_members_and_not_the_answers_size(observations):
    county = {"type": "Polygon", "coordinates": [[[24, 61], [26, 61], [26, 62], [24, 61]]]}

    def effort(**choices):
        tables, settings = Tables(observations, areas=county), Settings()
        return plan_areas(tables, AreaChoices(**choices), FORMATS["json"], settings).effort

    assert effort(fields=["mean_mm"]) < Settings().small_values < effort()
