"""The GETs under /v1/days."""

import io
import subprocess
import sys

import pandas as pd
import pytest
import rasterio
import xarray as xr

from ingest.archive import analysis_days
from ingest.archive.days import read_day, read_series
from nordrain.formats import FORMATS, formats_for
from standins.processes import PATIENCE_S
from standins.stored_days import (
    FIRST,
    LATEST,
    OSLO,
    SUSPECT_ID,
    example_gauges,
    filled,
    store,
)

AT_OSLO = "lat=59.91&lon=10.75"
KEY = "first-key-0123456789"
PATHS = [
    "/v1/days?",
    "/v1/days/2025-12-01?",
    "/v1/days/2025-12-01/gauges?",
    "/v1/days/2025-12-01/grid?f=netcdf",
    f"/v1/days/2025-12-01/point?{AT_OSLO}",
    f"/v1/days/series?{AT_OSLO}",
    "/v1/tiles/2025-12-01/mean_mm/6/33/18.png?",
    "/v1/tiles/2025-12-01/mean_mm/tilejson.json?",
]


@pytest.fixture
def folder(tmp_path, shipped_model):
    return filled(tmp_path, shipped_model)


@pytest.fixture
def api(start_server, folder):
    return start_server(data_dir=folder, cache_lifetime_s=600, model_poll_s=0.05)


def test_the_list_and_a_description(api, shipped_model):
    listed = api.get("/v1/days").json()
    assert [(day["date"], day["status"]) for day in listed["days"]] == [
        ("2025-12-01", "final"),
        ("2025-12-02", "final"),
        ("2025-12-04", "provisional"),
    ]
    day = api.get("/v1/days/latest").json()
    assert day.items() >= listed["days"][-1].items() and day["date"] == listed["latest"]
    assert (day["period_start"], day["model"]) == ("2025-12-03T06:00:00Z", shipped_model.version)
    assert "Swedish gauges: SMHI, CC BY 4.0" in day["credits"]
    assert "provisional" in day["warnings"][0] and day["gauge_count"] == 321
    west, south, east, north = day["coverage"]["bbox"]
    assert 7 < west < 7.5 and 57.5 < south < 58 and 14 < east < 15 and 61 < north < 61.5


def test_the_quick_point_is_what_the_json_format_writes(api, folder):
    day = read_day(analysis_days(folder))
    for choices in (
        {},
        {"quantiles": [0.9, 0.05], "thresholds_mm": [0, 10]},
        {"quantiles": [0.5], "thresholds_mm": [1], "fields": ["exceedance"]},
    ):
        expected = FORMATS["json"].write(day.points(pd.DataFrame([OSLO]), **choices))
        assert api.get("/v1/days/latest/point", params=OSLO | choices).content == expected


def test_every_format_holds_the_librarys_answer(api, folder):
    maps, levels = analysis_days(folder), {"quantiles": [0.9], "thresholds_mm": [10]}
    day, box = read_day(maps, FIRST), (10, 59.5, 11, 60)
    span = {"start": FIRST, "end": LATEST}
    calls = {
        "grid": ("2025-12-01/grid", {"bbox": box} | levels, day.grid(bbox=box, **levels)),
        "point": ("2025-12-01/point", OSLO | levels, day.points(pd.DataFrame([OSLO]), **levels)),
        "series": ("series", OSLO | span | levels, read_series(maps, **OSLO | span | levels)),
        "observation": ("2025-12-01/gauges", {}, day.check()),
    }
    for kind, (path, query, dataset) in calls.items():
        for format in formats_for(kind).values():
            reply = api.get(f"/v1/days/{path}", params=query, headers={"accept": format.media_type})
            assert reply.headers["content-type"].startswith(format.media_type), reply.text
            if format.name == "png":  # slow to draw a second time
                assert b"SMHI" in reply.content
            elif format.name == "netcdf":  # its bytes hold the time of writing
                files = (reply.content, format.write(dataset))
                xr.testing.assert_identical(*(xr.load_dataset(f, engine="netcdf4") for f in files))
            else:
                assert reply.content == format.write(dataset), (kind, format.name)


def test_gauges_and_a_series_as_users_read_them(api):
    features = api.get("/v1/days/latest/gauges?f=geojson").json()["features"]
    (planted,) = (feature for feature in features if feature["id"] == SUSPECT_ID)
    assert planted["geometry"]["coordinates"] == [10.7, 59.95]
    assert planted["properties"]["verdict"] == "suspect" and planted["properties"]["reason"]

    days = api.get(f"/v1/days/series?{AT_OSLO}").json()["days"]
    assert (len(days), days[-1]["date"]) == (30, "2025-12-04")
    assert [day["mean_mm"] is None for day in days[-5:]] == [True, False, False, True, False]
    table = pd.read_csv(io.BytesIO(api.get(f"/v1/days/series?{AT_OSLO}&f=csv").content))
    assert table.mean_mm.count() == 3


def test_a_series_may_end_at_the_latest_day(api):
    path = f"/v1/days/series?{AT_OSLO}"
    assert api.get(f"{path}&end=latest").content == api.get(path).content


def test_a_box_may_reach_outside_europe(api):
    whole, world = (
        api.get(f"/v1/days/latest/grid?fields=mean_mm{bbox}").json()
        for bbox in ("", "&bbox=-180,-90,180,90")
    )
    assert world["mean_mm"] == whole["mean_mm"] and "cut to it" in world["warnings"][-1]


def test_gdal_opens_a_geotiff_by_its_url(api, problem_of):
    path = f"/v1/days/{FIRST}/grid?f=geotiff"
    whole = api.get(path).content
    # In another process, since GDAL may hold the interpreter's lock while it waits for the server.
    code = "import rasterio, sys; sys.stdout.buffer.write(rasterio.open(sys.argv[1]).read().data)"
    url = f"/vsicurl/{api.base_url}{path}"
    read = subprocess.check_output([sys.executable, "-c", code, url], timeout=PATIENCE_S)
    with rasterio.open(io.BytesIO(whole)) as raster:
        assert read == raster.read().tobytes()

    for asked, part in (("10-19", whole[10:20]), ("10-", whole[10:]), ("0-1,5-6", whole)):
        assert api.get(path, headers={"range": f"bytes={asked}"}).content == part
    assert api.get(path, headers={"range": "bytes=0-9", "if-range": '"old"'}).content == whole
    problem_of(api.get(path, headers={"range": f"bytes={len(whole)}-"}), 416)


def test_text_is_coarsened_and_limited(start_server, folder, problem_of):
    api = start_server(data_dir=folder, default_json_cells=500, max_json_values=5000)
    coarse = api.get("/v1/days/latest/grid").json()
    assert len(coarse["x"]) * len(coarse["y"]) <= 500 and "Coarsened" in coarse["warnings"][-1]
    refusal = problem_of(api.get("/v1/days/latest/grid?resolution_km=4"), 413)
    assert "max_json_values" in refusal["detail"]
    reply = api.get("/v1/days/latest/grid?f=netcdf")
    assert reply.headers["content-disposition"] == "inline; filename=rain-2025-12-04.nc"
    (folder / "rain.nc").write_bytes(reply.content)
    assert xr.load_dataset(folder / "rain.nc").attrs["resolution_km"] == 4


def test_refusals_name_the_cause(api, problem_of):
    for path, status, hint in (
        ("2025-12-03", 404, "2025-12-03 is not among the stored days. GET /v1/days"),
        (f"series?{AT_OSLO}&start=2026-01-01", 404, "No day of 2026-01-01"),
        (f"latest/point?{AT_OSLO}&fields=members_mm", 422, "not stored"),
        ("yesterday", 422, "YYYY-MM-DD"),
        ("0001-01-01/grid", 422, "from 1800 on"),
        ("latest/point?lat=60.17&lon=24.94", 422, "outside the stored map's coverage"),
        ("latest/point?lat=-52&lon=-170&f=csv", 422, "outside the stored map's coverage"),
        ("latest/point?lat=10.75&lon=59.91", 422, "swapped"),
        ("latest/point?lat=58.3&lon=10", 422, "at sea"),
        ("latest/point?lat=59,9&lon=10", 422, "point before its decimals"),
        ("latest/point?lat=nan&lon=10", 422, "lat"),
        ("latest/point?lat=59.9", 422, "lon"),
        (f"latest/point?{AT_OSLO}&quantile=0.5", 422, "Did you mean quantiles?"),
        (f"latest/point?{AT_OSLO}&quantiles=50", 422, "quantiles has 50"),
        (f"latest/point?{AT_OSLO}&f=png", 422, "f must be one of"),
        ("latest/grid?bbox=24,60,26,61", 422, "outside the stored map's coverage"),
        ("latest/grid?resolution_km=0", 422, "resolution_km"),
        ("series?lat=58.3&lon=10", 422, "at sea"),
        ("series?lat=0&lon=0", 422, "outside the stored map's coverage"),
        (f"series?{AT_OSLO}&end=2020-01-01", 404, "No day of 2019-12-03 to 2020-01-01"),
        (f"series?{AT_OSLO}&start=2025-12-04&end=2025-12-01", 422, "after the end"),
        (f"series?{AT_OSLO}&start=2020-01-01", 413, "the first with end=2020-12-31"),
    ):
        assert hint in problem_of(api.get(f"/v1/days/{path}"), status)["detail"], path


def test_before_the_first_day(client, problem_of):
    assert client.get("/v1/days").json() == {"latest": None, "days": [], "warnings": []}
    reply = client.get("/v1/days/latest")
    assert "No day is stored yet" in problem_of(reply, 404)["detail"]
    assert reply.headers["cache-control"] == "no-store"


def test_a_damaged_day_spoils_no_other_and_shows_no_path(api, folder, problem_of):
    analysis_days(folder).path(FIRST).write_bytes(b"damaged")
    assert str(folder) not in problem_of(api.get("/v1/days/2025-12-01/grid"), 503)["detail"]
    listed = api.get("/v1/days").json()
    assert len(listed["days"]) == 2 and "2025-12-01" in listed["warnings"][0]
    series = api.get(f"/v1/days/series?{AT_OSLO}&start=2025-12-01").json()
    assert [day["mean_mm"] is None for day in series["days"]] == [True, False, True, False]
    assert "Missing, since the map cannot be read: 2025-12-01." in series["warnings"]


def test_an_etag_holds_until_the_day_is_rewritten(api, folder, shipped_model):
    before = {path: api.get(path) for path in PATHS}
    for path, reply in before.items():
        again = api.get(path, headers={"if-none-match": f'"other", {reply.headers["etag"]}'})
        assert (again.status_code, again.content) == (304, b"")
        assert again.headers["cache-control"] == reply.headers["cache-control"]
    assert len({reply.headers["etag"] for reply in before.values()}) == len(PATHS)

    store(folder, shipped_model, FIRST, example_gauges().assign(precipitation_mm=40.0), final=True)
    for path, reply in before.items():
        after = api.get(path, headers={"if-none-match": reply.headers["etag"]})
        assert after.status_code == 200 and after.content != reply.content, path


def test_lifetimes_and_a_new_latest(api, folder, wait_until):
    for day, seconds in (("2025-12-01", 86400), ("2025-12-04", 300), ("latest", 60)):
        for path in (f"/v1/days/{day}/point?{AT_OSLO}", f"/v1/tiles/{day}/mean_mm/0/0/0.png"):
            assert api.get(path).headers["cache-control"] == f"public, max-age={seconds}"
    analysis_days(folder).remove(LATEST)
    wait_until(lambda: api.get("/v1/days/latest").json().get("date") == "2025-12-02")


def test_a_warm_point_and_tile_need_no_thread(api, monkeypatch):
    tile = "/v1/tiles/latest/mean_mm/6/33/18.png"
    assert api.get(tile).headers["x-cache"] == "miss"
    monkeypatch.delattr(api.resources, "lanes")
    assert api.get(tile).headers["x-cache"] == "hit"
    assert api.get(f"/v1/days/latest/point?{AT_OSLO}&quantiles=0.3").status_code == 200
    monkeypatch.undo()


def test_a_key_is_needed_and_may_be_in_the_query(start_server, folder, problem_of, caplog):
    api = start_server(data_dir=folder, api_keys=KEY)
    caplog.set_level("DEBUG", "service")
    for path in PATHS:
        problem_of(api.get(path), 401)
        problem_of(api.get(f"{path}&key={KEY}0"), 401)
        for reply in (api.get(f"{path}&key={KEY}"), api.get(path, headers={"x-api-key": KEY})):
            assert reply.headers["cache-control"].startswith("private, ")
    problem_of(api.post(f"/v1/grid?key={KEY}"), 401)
    logged = [vars(record) for record in caplog.records if record.name.startswith("service")]
    assert logged and KEY not in str(logged)


def test_public_days_open_nothing_else(start_server, folder, problem_of):
    limit = f"{len(PATHS)}/hour"
    api = start_server(data_dir=folder, api_keys=KEY, public_days=True, rate_limit=limit)
    for path in PATHS:
        assert api.get(path).headers["cache-control"].startswith("public, ")
    problem_of(api.get("/v1/days?key=made-up"), 429)
    assert api.get(f"/v1/days?key={KEY}").status_code == 200
    problem_of(api.post("/v1/grid"), 401)
    problem_of(api.get("/metrics"), 401)


def test_a_large_geotiff_is_made_once_for_all_its_ranges(start_server, folder):
    tiny = {"cache_entry_bytes": 1, "cache_geotiff_bytes": 1}
    client = start_server(data_dir=folder, cache_lifetime_s=600, **tiny)
    replies = [
        client.get(f"/v1/days/{day}/grid?f=geotiff", headers={"range": f"bytes={part}"})
        for day, part in ((FIRST, "0-9"), (FIRST, "10-19"), (LATEST, "0-9"), (FIRST, "20-29"))
    ]
    assert {reply.status_code for reply in replies} == {206}
    assert [reply.headers["x-cache"] for reply in replies] == ["miss", "hit", "miss", "miss"]
