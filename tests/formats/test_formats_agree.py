"""The shipped model's own answers, through every format."""

import datetime as dt
import io
import json

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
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
    with rasterio.open(io.BytesIO(FORMATS["geotiff"].write(grid))) as raster:
        found = raster.read(raster.descriptions.index("quantiles_mm_0.1") + 1)
    np.testing.assert_array_equal(found, grid.quantiles_mm.sel(quantile=0.1))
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


def assert_tables_agree(dataset, key, folder):
    body, file = reread(dataset, folder)
    table = pd.read_csv(io.BytesIO(FORMATS["csv"].write(dataset)))
    features = json.loads(FORMATS["geojson"].write(dataset))["features"]
    assert dataset.data_vars.keys() <= body[key][0].keys() & file.keys()
    found = [row["quantiles_mm"][1] for row in body[key]]
    assert found == pytest.approx(table["quantiles_mm_0.1"].tolist())
    assert found == [feature["properties"]["quantiles_mm_0.1"] for feature in features]
    np.testing.assert_allclose(found, file.quantiles_mm[1], rtol=5e-4, atol=1e-37)


def test_areas(downscaler, tmp_path):
    outlines = [shapely.box(24.8, 60.2, 24.9, 60.25), shapely.box(25.2, 60.3, 25.21, 60.31)]
    features = [{"type": "Feature", "geometry": shapely.geometry.mapping(box)} for box in outlines]
    areas = downscaler.areas(GAUGES, {"type": "FeatureCollection", "features": features}, **CHOICES)
    assert_tables_agree(areas, "areas", tmp_path)


def test_a_check(downscaler, tmp_path):
    assert_tables_agree(downscaler.check(GAUGES, **CHOICES), "observations", tmp_path)
