"""What gauges can look like, and what the service answers."""

import json

import pandas as pd
import pytest

POINT = "lat=61.1&lon=25.2"


def gauges_round(amounts_mm):
    return [
        {"lat": 61.1 + 0.05 * (i // 3 - 1), "lon": 25.2 + 0.1 * (i % 3 - 1), "precipitation_mm": mm}
        for i, mm in enumerate(amounts_mm)
    ]


@pytest.mark.parametrize("amounts_mm", [[0] * 9, [4.0], [2.5] * 9], ids=["dry", "one", "identical"])
def test_degenerate_days_get_a_normal_answer(ask, client, amounts_mm):
    (point,) = ask(observations=gauges_round(amounts_mm)).json()["points"]
    assert 0 <= point["wet_probability"] <= 1
    assert point["gamma_shape"] > 0 and point["gamma_scale_mm"] > 0
    grid = client.post("/v1/grid", json={"observations": gauges_round(amounts_mm)})
    assert grid.status_code == 200


def test_repeated_coordinates_are_averaged_and_listed(ask, observations):
    twin = observations[0] | {"id": "twin", "precipitation_mm": 5.2}
    merged = ask(observations=[*observations, twin]).json()
    assert any("twin" in warning and "merged" in warning for warning in merged["warnings"])
    observations[0]["precipitation_mm"] = 4.2
    assert merged["points"] == ask(observations=observations).json()["points"]


def test_null_is_missing_and_never_dry(ask, observations):
    silent = {"id": "silent", "lat": 61.1, "lon": 25.2, "precipitation_mm": None}
    answer = ask(observations=[*observations, silent]).json()
    assert any("silent" in warning for warning in answer["warnings"])
    assert answer["points"] == ask().json()["points"]


def test_an_empty_cell_is_missing_and_never_dry(ask, client, gauge_file):
    answer = client.post(f"/v1/points?{POINT}", content=gauge_file + b"silent,61.1,25.2,\n").json()
    assert any("silent" in warning for warning in answer["warnings"])
    assert answer["points"] == ask().json()["points"]


@pytest.mark.parametrize("rows", [[], [{"lat": 61, "lon": 25, "precipitation_mm": None}]])
def test_no_usable_gauge(ask, problem_of, rows):
    assert "No usable gauge" in problem_of(ask(observations=rows), 422)["detail"]


def test_several_dates_need_a_choice(client, problem_of):
    table = b"date,lat,lon,rr\n2025-12-02,61,25,1\n2025-12-03,61,25,9\n"
    refusal = problem_of(client.post(f"/v1/points?{POINT}", content=table), 422)
    assert "2 dates" in refusal["detail"]

    picked = client.post(f"/v1/points?{POINT}&date=2025-12-03", content=table).json()
    alone = client.post(f"/v1/points?{POINT}", content=b"lat,lon,rr\n61,25,9\n").json()
    assert picked["points"] == alone["points"]
    assert picked["period_start"] == "2025-12-02T06:00:00Z"
    assert picked["period_end"] == "2025-12-03T06:00:00Z"


@pytest.mark.parametrize(
    ("lat", "lon", "amount", "fields", "hint"),
    [
        ("61", "26", "NaN", {"precipitation_mm"}, "null"),
        ("61", "26", "1e999", {"precipitation_mm"}, ""),
        ("61", "26", "-Infinity", {"precipitation_mm"}, ""),
        ("61", "26", "9" * 400, {"precipitation_mm"}, ""),
        ("61", "26", "true", {"precipitation_mm"}, ""),
        ("61", "26", '"3"', {"precipitation_mm"}, ""),
        ("61", "26", "[3]", {"precipitation_mm"}, ""),
        ("61", "26", "-0.5", {"precipitation_mm"}, ""),
        ("61", "26", "-1", {"precipitation_mm"}, "Fin"),
        ("61", "26", "1000.1", {"precipitation_mm"}, "000"),
        ("NaN", "26", "1", {"lat"}, ""),
        ("26", "61", "1", {"lat", "lon"}, "swap"),
        ("40.7", "-74", "1", {"lat", "lon"}, "Europe"),
    ],
)
def test_a_bad_value_is_named(client, problem_of, observations, lat, lon, amount, fields, hint):
    row = f'{{"lat": {lat}, "lon": {lon}, "precipitation_mm": {amount}}}'
    body = f'{{"observations": [{json.dumps(observations[0])}, {row}]}}'
    for call in ("/v1/grid?resolution_km=10", f"/v1/points?{POINT}"):
        problem = problem_of(client.post(call, content=body), 422)
        (fault,) = problem["errors"]
        assert fault["row"] == 1 and fault["field"] in fields
        assert hint in fault["message"] and fault["message"] in problem["detail"]

        dropped = client.post(f"{call}&on_invalid=drop", content=body).json()
        assert any("observations[1]" in warning for warning in dropped["warnings"])


def test_a_bad_value_in_a_file_is_named_by_its_line(client, problem_of, gauge_file):
    (fault,) = problem_of(client.post("/v1/grid", content=gauge_file + b"d,61,26,-1\n"), 422)[
        "errors"
    ]
    assert (fault["row"], fault["field"]) == (5, "precipitation_mm")


def test_an_extreme_is_not_clipped(ask, shipped_model):
    means_mm = []
    for mm in (160, 290):
        rows = gauges_round([mm, mm + 10, mm - 10] * 3)
        means_mm.append(ask(observations=rows).json()["points"][0]["mean_mm"])
        place = pd.DataFrame({"lat": [61.1], "lon": [25.2]})
        expected = shipped_model.points(pd.DataFrame(rows), place)
        assert means_mm[-1] == pytest.approx(expected.mean_mm.item(), rel=1e-3)
    assert means_mm[1] > means_mm[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_excel_saves_it(ask, client, encoding):
    rows = ["a;61,0;25,0;3,2", "b;61,2;25,3;0", "c;60,9;25,5;7,5"]
    text = "\r\n".join(["Målinger", "", "ID;Latitude;Lng;Nedbør", *rows])
    answer = client.post(f"/v1/points?{POINT}", content=text.encode(encoding))
    assert answer.json()["points"] == ask().json()["points"]


def test_a_background_changes_the_answer_and_can_stand_alone(ask, client):
    background = gauges_round([20] * 9)
    assert ask(background=background).json()["points"] != ask().json()["points"]
    for missing in (None, []):
        (point,) = ask(observations=missing, background=background).json()["points"]
        assert point["nearest_gauge_km"] is None and point["mean_mm"] >= 0
        grid = client.post("/v1/grid", json={"observations": missing, "background": background})
        assert grid.status_code == 200
