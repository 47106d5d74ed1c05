"""The shipped model's own answers, through every format."""

import datetime as dt
import io
import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from PIL import Image

from nordrain import Downscaler
from nordrain.fields import FIELDS
from nordrain.formats import FORMATS

GAUGES = pd.DataFrame(
    {"lat": [60.2, 60.3, 60.1], "lon": [24.9, 25.2, 24.6], "precipitation_mm": [3.2, 14, 0]}
)
CHOICES = {"quantiles": [0.9, 0.1, 0.5], "thresholds_mm": [1], "members": 2, "seed": 2**63 - 1}


@pytest.fixture(scope="module")
def downscaler():
    return Downscaler.load(device="cpu")


def reread(dataset, folder):
    (folder / "rain.nc").write_bytes(FORMATS["netcdf"].write(dataset))
    return json.loads(FORMATS["json"].write(dataset)), xr.load_dataset(folder / "rain.nc")


def test_a_grid(downscaler, tmp_path):
    grid = downscaler.grid(GAUGES, date=dt.date(2025, 12, 3), **CHOICES)
    assert grid.mean_mm.isnull().any() and grid.mean_mm.notnull().any()
    body, file = reread(grid, tmp_path)
    for name in FIELDS:
        found = np.array(body[name], float)
        np.testing.assert_allclose(found, file[name].isel(time=0), rtol=5e-4, atol=1e-37)
    assert body["seed"] == file.seed == CHOICES["seed"]
    picture = Image.open(io.BytesIO(FORMATS["png"].write(grid)))
    assert downscaler.version in picture.text["Description"]


def test_points_without_ids(downscaler, tmp_path):
    points = downscaler.points(
        GAUGES, pd.DataFrame({"lat": [60.25, 59], "lon": [25, 20]}), **CHOICES
    )
    body, file = reread(points, tmp_path)
    for name in FIELDS:
        found = [point[name] for point in body["points"]]
        np.testing.assert_allclose(found, file[name].T, rtol=5e-4, atol=1e-37)
    assert file.id.values.tolist() == ["", ""]
