"""One ERA5 file, through the library, the command line and HTTP."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from model_grids import as_netcdf, era5, labelled
from typer.testing import CliRunner

from nordrain import Downscaler, InvalidInput
from nordrain.gauges import read_background
from service.cli import app
from standins.server import serving

POINTS = pd.DataFrame({"lat": [62.3, 62.3, 59.7, 59.7], "lon": [26.5, 21.5, 26.5, 21.5]})
GAUGE = pd.DataFrame({"lat": [62.0], "lon": [27.0], "precipitation_mm": [25.0]})


def forecast():
    """Wet in the north-east alone."""
    grid = era5()
    return labelled(grid.where((grid.latitude > 61) & (grid.longitude > 24), 0), "tp", "m")


@pytest.fixture(scope="module")
def model():
    return Downscaler.load(device="cpu")


@pytest.fixture(scope="module")
def expected(model):
    return model.points(None, POINTS, background=forecast())


@pytest.fixture(scope="module")
def upload(model):
    with serving(model) as client:
        yield lambda grid, **query: client.post(
            "/v1/points",
            params=query,
            files={"background": as_netcdf(grid), "points": POINTS.to_csv(index=False)},
        )


def assert_same(answer, expected):
    means_mm = [point["mean_mm"] for point in answer["points"]]
    np.testing.assert_allclose(means_mm, expected.mean_mm, rtol=2e-3)
    assert answer["period_end"] == "2025-12-03T06:00:00Z"
    assert answer["warnings"] == expected.attrs["warnings"]


def test_the_answer_follows_the_grid_and_names_its_steps(expected):
    assert 14 < expected.mean_mm[0] < 45 and (expected.mean_mm[1:] < 4).all()
    assert expected.attrs["period_start"] == "2025-12-02T06:00:00Z"
    assert "24 steps that end 2025-12-02 07:00 to 2025-12-03 06:00" in expected.attrs["warnings"][0]


def test_a_lazy_undecoded_dataset(model, expected, tmp_path):
    packing = {"dtype": "int16", "scale_factor": 1e-7, "_FillValue": -32767}
    forecast().to_netcdf(tmp_path / "era5.nc", encoding={"tp": packing})
    with xr.open_dataset(tmp_path / "era5.nc", decode_cf=False) as grid:
        answer = model.points(None, POINTS, background=grid)
        assert "scale_factor" in grid.tp.attrs
    np.testing.assert_allclose(answer.mean_mm, expected.mean_mm, rtol=2e-3)


def test_the_command_line(expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forecast().to_netcdf("era5.nc")
    POINTS.to_csv("points.csv", index=False)
    done = CliRunner().invoke(app, "predict --background era5.nc --points points.csv -o rain.json")
    assert done.exit_code == 0 and "24 steps" in done.stderr
    assert_same(json.loads((tmp_path / "rain.json").read_text()), expected)


def test_an_upload(upload, expected):
    assert_same(upload(forecast()).json(), expected)
    next_day = forecast().assign_coords(time=forecast().time + np.timedelta64(1, "D"))
    assert upload(next_day).json()["period_end"] == "2025-12-04T06:00:00Z"


def test_refusals_over_http(upload):
    reply = upload(forecast(), date="2025-12-04")
    assert reply.status_code == 422 and "none ends at 2025-12-04 06:00" in reply.json()["detail"]
    assert upload(forecast().assign_attrs(units="furlongs")).status_code == 422


def test_undated_gauges_take_the_date_and_dated_ones_must_agree(model):
    for background in (read_background(as_netcdf(forecast())), GAUGE.assign(date="2025-12-03")):
        answer = model.points(GAUGE, POINTS, background=background)
        assert answer.attrs["period_end"] == "2025-12-03T06:00:00Z"
    for background in (forecast(), read_background(as_netcdf(forecast()))):
        with pytest.raises(InvalidInput, match="2025-12-05"):
            model.points(GAUGE.assign(date="2025-12-05"), POINTS, background=background)
