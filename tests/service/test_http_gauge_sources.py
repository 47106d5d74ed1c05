"""Where a POST's gauges may come from: downloads, workbooks and stored days."""

import datetime as dt
import json

import pytest

from ingest.readings import Delivery, gauge_days
from nordrain.providers import PROVIDERS
from nordrain.providers.collecting import MAX_FILES
from nordrain.providers.positions import Position
from nordrain.providers.reading import Reading
from standins.feeds import fmi_document, frost_row
from standins.stored_days import FIRST, GAP, LATEST, SUSPECT_ID
from standins.workbooks import workbook

POINT = "/v1/points?lat=61.1&lon=25.2"
OSLO = "/v1/points?lat=59.91&lon=10.75"
FMI = fmi_document([(100, "61 25", [("2025-12-02", "2.5")])]).encode()
FROST = json.dumps({"data": [frost_row("SN1:0", GAP, 3.5)]})
SMHI = json.dumps(
    {
        "parameter": {"key": "5"},
        "station": {"key": "8"},
        "position": [{"from": 0, "to": 2e12, "height": 43, "latitude": 60, "longitude": 18}],
        "value": [{"ref": "2025-12-02", "value": "1.5", "quality": "G"}],
    }
)
MINE = {"id": "mine", "lat": 59.91, "lon": 10.75, "precipitation_mm": 12}


def credited(answer):
    return {name for name, each in PROVIDERS.items() if each.credit in answer["credits"]}


def test_several_downloads_and_a_table_at_once(client):
    files = [("observations", file) for file in (FMI, FROST, SMHI)]
    files += [("file", b"id,lat,lon,rr\nmine,61,20,6\n"), ("stations", b"id,lat,lon\nSN1,60,10\n")]
    answer = client.post("/v1/check?date=2025-12-03", files=files).json()
    read = {row["id"]: (row["lon"], row["precipitation_mm"]) for row in answer["observations"]}
    assert read == {"100": (25, 2.5), "SN1": (10, 3.5), "8": (18, 1.5), "mine": (20, 6)}
    assert answer["period_end"] == "2025-12-03T06:00:00Z"
    assert credited(answer) == {"fmi", "frost", "smhi"}
    assert sum("names a day by its start" in line for line in answer["warnings"]) == 2


@pytest.mark.parametrize(("body", "provider"), [(FMI.replace(b"\n", b""), "fmi"), (SMHI, "smhi")])
def test_a_download_as_the_body(client, body, provider):
    assert credited(client.post(POINT, content=body).json()) == {provider}


def test_a_download_without_coordinates_asks_for_stations(client, problem_of):
    assert "stations" in problem_of(client.post(POINT, content=FROST), 422)["detail"]


def test_a_workbook_as_the_body_or_a_part(ask, client, observations):
    book = workbook([list(observations[0]), *(list(row.values()) for row in observations)])
    files = {
        "observations": ("rain.xlsx", book),
        "points": workbook([["lat", "lon"], [61.1, 25.2]]),
    }
    assert client.post(POINT, content=book).json() == ask().json()
    assert client.post("/v1/points", files=files).json() == ask().json()


def test_an_error_names_the_uploaded_file(client, problem_of, gauge_file):
    files = [("file", ("good.csv", gauge_file)), ("file", ("Åsa.csv", b"lat,lon,rr\n61,26,-2\n"))]
    assert "Åsa.csv: line 2" in problem_of(client.post(POINT, files=files), 422)["detail"]


def test_a_part_that_a_form_left_empty_is_no_file(ask, client, gauge_file):
    files = {"observations": gauge_file, "stations": (None, b""), "background": ("", b"")}
    assert client.post(POINT, files=files).json() == ask().json()


def test_only_observations_may_be_several_files(client, problem_of, gauge_file):
    twice = client.post(POINT, files=[("background", gauge_file)] * 2)
    assert "twice" in problem_of(twice, 422)["detail"]
    flood = client.post(POINT, files=[("file", b"x")] * (MAX_FILES + 1))
    assert f"{MAX_FILES:,} files" in problem_of(flood, 413)["detail"]


@pytest.mark.parametrize(("day", "date"), [("latest", LATEST), (FIRST, FIRST)])
def test_a_stored_day_stands_in_for_observations(client_with_days, day, date):
    answer = client_with_days.post(f"{OSLO}&day={day}&members=2").json()
    rows = gauge_days(client_with_days.resources.settings.data_dir).read(date).observations()
    sent = client_with_days.post(f"{OSLO}&date={date}&members=2", json={"observations": rows})
    assert answer["points"] == sent.json()["points"]
    assert answer["period_end"] == f"{date}T06:00:00Z"
    assert credited(answer) == {"frost", "smhi"}


def test_private_gauges_join_the_public_ones_and_are_not_kept(client_with_days):
    def nearest_km(**body):
        answer = client_with_days.post("/v1/points?lat=59.91,62&lon=10.75,14", json=body).json()
        assert credited(answer) == {"frost", "smhi"}
        return [point["nearest_gauge_km"] for point in answer["points"]]

    joined, public = nearest_km(day="latest", observations=[MINE]), nearest_km(day="latest")
    assert joined[0] < 0.01 < 1 < public[0] and joined[1] == public[1]


def test_a_stored_days_rows_are_not_taken_for_the_callers(start_server, tmp_path):
    twins = [Reading(id, FIRST, 1.0, Position(59.9, 10.7, 20)) for id in "12"]
    gauge_days(tmp_path).update(FIRST, {"frost": Delivery(twins)}, dt.datetime.now(dt.UTC))
    client = start_server(data_dir=tmp_path)
    answer = client.post(OSLO, json={"day": "latest", "observations": [MINE]}).json()
    assert answer["warnings"][0].startswith("In the stored day: observations[1] (id 'frost:2')")


def test_the_stored_day_picks_its_date_from_the_private_table(client_with_days):
    table = f"id,date,lat,lon,rr\nmine,{FIRST},59.91,10.75,3\nmine,{LATEST},59.91,10.75,1\n"
    own, *public = client_with_days.post("/v1/check?day=latest", content=table).json()[
        "observations"
    ]
    assert (own["id"], own["precipitation_mm"]) == ("mine", 1) and own["verdict"] != "untestable"
    assert {row["id"]: row["verdict"] for row in public}[SUSPECT_ID] == "suspect"


@pytest.mark.parametrize(
    ("body", "status", "hint"),
    [
        ({"day": str(GAP)}, 404, "GET /v1/days"),
        ({"day": "0001-01-01"}, 404, "GET /v1/days"),
        ({"day": "../readings"}, 422, "YYYY-MM-DD"),
        ({"day": 5}, 422, "latest"),
        ({"day": "latest", "date": str(FIRST)}, 422, f"day={FIRST}"),
        ({"day": "latest", "observations": [MINE | {"date": str(FIRST)}]}, 422, str(FIRST)),
    ],
)
def test_a_day_that_cannot_be_used(client_with_days, problem_of, body, status, hint):
    assert hint in problem_of(client_with_days.post(OSLO, json=body), status)["detail"]


def test_without_a_worker_there_is_no_latest_day(client, problem_of):
    assert "nordrain worker" in problem_of(client.post(f"{OSLO}&day=latest"), 404)["detail"]


def test_public_days_do_not_open_the_posts(start_server, client_with_days, problem_of):
    data_dir, key = client_with_days.resources.settings.data_dir, "k" * 16
    client = start_server(data_dir=data_dir, api_keys=key, public_days=True)
    for call in ("points", "grid", "areas", "check"):
        problem_of(client.post(f"/v1/{call}?day=latest&key={key}"), 401)
    assert client.post(f"{OSLO}&day=latest", headers={"x-api-key": key}).status_code == 200


def test_the_cache_follows_the_days_content(start_server, tmp_path):
    client = start_server(data_dir=tmp_path, cache_lifetime_s=600)

    def after_a_fetch(date, amount_mm):
        delivery = Delivery([Reading("1", date, amount_mm, Position(59.9, 10.7, 20))])
        gauge_days(tmp_path).update(date, {"frost": delivery}, dt.datetime.now(dt.UTC))
        return client.post(f"{OSLO}&day=latest").headers["x-cache"]

    fetches = [(FIRST, 1.0), (FIRST, 1.0), (FIRST, 2.0), (LATEST, 2.0)]
    assert [after_a_fetch(*fetch) for fetch in fetches] == ["miss", "hit", "miss", "miss"]
