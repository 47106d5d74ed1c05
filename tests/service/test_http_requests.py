"""The ways to put a request, and the refusal of those that make no sense."""

import tempfile

import pytest

POINT = "lat=61.1&lon=25.2"
POINTS_FILE = b"lat,lon\n61.1,25.2\n"
JSON = {"content-type": "application/json"}


@pytest.mark.parametrize(
    "content_type", [None, "text/csv", "application/x-www-form-urlencoded", "text/plain"]
)
def test_a_file_as_the_body(ask, client, gauge_file, content_type):
    reply = client.post(
        f"/v1/points?{POINT}&quantiles=0.9,0.1&thresholds_mm=1&thresholds_mm=10&members=2&seed=7",
        content=gauge_file,
        headers={"content-type": content_type} if content_type else {},
    )
    expected = ask(quantiles=[0.9, 0.1], thresholds_mm=[1, 10], members=2, seed=7)
    assert reply.json() == expected.json()


@pytest.mark.parametrize("name", ["observations", "file"])
@pytest.mark.parametrize("filename", ["gauges.csv", None])
def test_an_upload(ask, client, gauge_file, name, filename):
    reply = client.post("/v1/points", files={name: (filename, gauge_file), "points": POINTS_FILE})
    assert reply.json() == ask().json()


def test_an_uploaded_background(ask, client, gauge_file):
    files = {"observations": gauge_file, "background": b"lat,lon,precipitation_mm\n61,25,20\n"}
    expected = ask(background=[{"lat": 61, "lon": 25, "precipitation_mm": 20}])
    assert client.post(f"/v1/points?{POINT}", files=files).json() == expected.json()


def test_a_large_upload_never_touches_the_disk(client, gauge_file, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    padded = gauge_file + (b" " * 1000 + b"\n") * 3000
    assert client.post(f"/v1/points?{POINT}", files={"observations": padded}).status_code == 200


def test_points_in_the_query_keep_their_order(client, gauge_file):
    reply = client.post("/v1/points?lat=61.2,61&lon=25.3,25&elevation_m=80,120", content=gauge_file)
    places = [(point["lat"], point["elevation_m"]) for point in reply.json()["points"]]
    assert places == [(61.2, 80), (61, 120)]


def test_options_in_the_query_join_those_in_json(ask, client, observations):
    body = {"observations": observations, "members": 2}
    reply = client.post(f"/v1/points?{POINT}&quantiles=0.5", json=body)
    assert reply.json() == ask(members=2, quantiles=[0.5]).json()


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf", b"\n "])
def test_json_needs_no_label(ask, client, start):
    expected = ask()
    form = {"content-type": "application/x-www-form-urlencoded"}
    reply = client.post("/v1/points", content=start + expected.request.content, headers=form)
    assert reply.json() == expected.json()


@pytest.mark.parametrize(
    ("change", "field", "hint"),
    [
        ({"quantile": [0.5]}, "quantile", "Did you mean quantiles?"),
        ({"bbox": "nordic"}, "bbox", "Unknown"),
        ({"quantiles": [0.5, "0.9"]}, "quantiles", "quantiles[1]"),
        ({"quantiles": [50]}, "quantiles", "from"),
        ({"members": True}, "members", "integer"),
        ({"members": -1}, "members", "from 0"),
        ({"seed": 2**70}, "seed", "from 0"),
        ({"date": "3.12.2025"}, "date", "YYYY-MM-DD"),
        ({"fields": ["rain"]}, "fields", "mean_mm"),
        ({"fields": []}, "fields", "empty"),
        ({"on_invalid": "ignore"}, "on_invalid", "drop"),
        ({"observations": None}, "observations", "missing"),
        ({"observations": "gauges.csv"}, "observations", "list"),
        ({"observations": [{"lat": 61, "lon": 25, "rain": 1}]}, "rain", "precipitation_mm"),
        ({"points": None}, "points", "missing"),
        ({"points": [{"lat": 61}]}, "lon", "points[0]"),
    ],
)
def test_bad_json_fields(ask, problem_of, change, field, hint):
    problem = problem_of(ask(**change), 422)
    assert problem["errors"][0]["field"] == field
    assert hint in problem["detail"]


@pytest.mark.parametrize(
    ("call", "field"),
    [
        ("grid?colour=blue", "colour"),
        ("grid?lat=61", "lat"),
        ("grid?f=gif", "f"),
        ("grid?f=png&f=json", "f"),
        ("grid?seed=1&seed=2", "seed"),
        ("grid?members=3", "members"),  # also in the body
        ("grid?quantiles=nan", "quantiles"),
        ("grid?bbox=24,60,25", "bbox"),
        ("grid?bbox=25,61,24,60", "bbox"),
        ("grid?bbox=nordic&bbox=24,60,25,61", "bbox"),
        ("grid?bbox=24,60,25,61&bbox=nordic", "bbox"),
        ("grid?resolution_km=0", "resolution_km"),
        ("grid?resolution_km=inf", "resolution_km"),
        ("grid?date=0", "date"),
        ("points?lat=61,62&lon=25", "lon"),
        ("points?lat=nan&lon=25", "lat"),
        (f"points?{POINT}&f=png", "f"),
    ],
)
def test_bad_queries(client, problem_of, observations, call, field):
    reply = client.post(f"/v1/{call}", json={"observations": observations, "members": 1})
    assert [fault["field"] for fault in problem_of(reply, 422)["errors"]] == [field]


def test_points_given_twice(client, problem_of, gauge_file):
    reply = client.post(f"/v1/points?{POINT}", files={"file": gauge_file, "points": POINTS_FILE})
    assert "both" in problem_of(reply, 422)["detail"]


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b"null", b"\xff\xfe{", b'{"observations":' + b"[" * 9999, b'{"\\ud800": 1}'],
    ids=lambda body: repr(body[:20]),
)
def test_broken_json(client, problem_of, body):
    assert "JSON" in problem_of(client.post("/v1/grid", content=body, headers=JSON), 422)["detail"]


@pytest.mark.parametrize("name", ["points", "quantiles", "areas"])
def test_upload_parts_that_would_be_ignored(client, problem_of, gauge_file, name):
    reply = client.post("/v1/grid", files={"file": gauge_file, name: gauge_file})
    assert problem_of(reply, 422)["errors"][0]["field"] == name


def test_an_error_names_the_file(client, problem_of, gauge_file):
    reply = client.post("/v1/points", files={"file": gauge_file, "points": b"lat,lon\n61,x\n"})
    assert "points file: line 2" in problem_of(reply, 422)["detail"]


def test_an_upload_that_is_cut_short(client, problem_of, gauge_file):
    whole = client.build_request("POST", "/", files={"file": gauge_file, "background": gauge_file})
    for content_type in (whole.headers["content-type"], "multipart/form-data"):
        headers = {"content-type": content_type}
        reply = client.post("/v1/grid", content=whole.read()[:-50], headers=headers)
        assert "cut short" in problem_of(reply, 422)["detail"]


def test_a_file_that_curl_put_on_one_line(client, problem_of, gauge_file):
    reply = client.post("/v1/grid", content=gauge_file.replace(b"\n", b""))
    assert "--data-binary" in problem_of(reply, 422)["detail"]


def test_a_compressed_body(client, problem_of):
    problem_of(client.post("/v1/grid", content=b"x", headers={"content-encoding": "gzip"}), 415)


def test_wrong_paths_and_methods(client, problem_of):
    problem_of(client.get("/v2/grid"), 404)
    reply = client.get("/v1/grid")
    assert "POST" in problem_of(reply, 405)["detail"]
    assert reply.headers["allow"] == "POST"


def test_a_fault_of_ours_shows_and_logs_no_data(start_server, problem_of, gauge_file, caplog):
    class Broken:
        def grid(self, gauges, **options):
            raise RuntimeError(f"cannot use {gauges.amount_mm.max()} mm")

    reply = start_server(Broken()).post("/v1/grid", content=gauge_file)
    assert "RuntimeError" not in str(problem_of(reply, 500))
    assert "RuntimeError" in caplog.text
    assert "7.5 mm" not in reply.text + caplog.text
