"""POST /v1/check."""

import io

import pandas as pd
import pytest

from service.api import schemas


def test_every_row_gets_a_verdict_in_its_order(client, network):
    rows = network + b"far,66,29,4\nsilent,61.3,25,\nbad,61.4,25,-3\n"
    reply = client.post("/v1/check?quantiles=0.5&on_invalid=drop", content=rows)
    answer = schemas.CheckAnswer.model_validate_json(reply.content, strict=True)
    verdicts = {row.id: row.verdict for row in answer.observations}
    assert list(verdicts) == [*"abcdefghi", "far", "silent", "bad"]
    assert list(verdicts.values()) == [*["ok"] * 4, "suspect", *["ok"] * 4, *["untestable"] * 3]
    slipped = answer.observations[4]
    assert "reads 92 mm" in slipped.reason and 4 < slipped.quantiles_mm[0] < 20


def test_as_a_table_and_as_a_layer(client, network):
    reply = client.post("/v1/check", content=network, headers={"accept": "text/csv"})
    assert reply.headers["content-disposition"].endswith("check.csv")
    table = pd.read_csv(io.BytesIO(reply.content))
    layer = client.post("/v1/check", content=network, headers={"accept": "application/geo+json"})
    features = layer.json()["features"]
    assert [feature["properties"]["verdict"] for feature in features] == list(table.verdict)
    assert features[4]["geometry"]["coordinates"] == [25.2, 61.1]


@pytest.mark.parametrize("rows", [None, []])
def test_a_background_alone_cannot_be_checked(client, problem_of, rows):
    background = [{"lat": 61, "lon": 25, "precipitation_mm": 1}]
    reply = client.post("/v1/check", json={"observations": rows, "background": background})
    assert "no usable gauge to check" in problem_of(reply, 422)["detail"]


def test_a_gauges_id_comes_back_as_it_was_given(client, observations):
    ids = [7, "7", 0]
    rows = [row | {"id": id} for row, id in zip(observations, ids, strict=True)]
    answer = client.post("/v1/check", json={"observations": rows}).json()
    assert [row["id"] for row in answer["observations"]] == ids
