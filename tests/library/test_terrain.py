from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from rasterio.transform import from_origin

from nordrain import Downscaler, InvalidInput

SRTM = Path(__file__).parents[3] / "shared/data/terrain/fennoscandia_srtm30.nc"
LAT, LON = np.arange(61.995, 60, -0.01), np.arange(12.005, 15, 0.01)
PLACES = pd.DataFrame({"lat": [60.3, 61.8, 55.8], "lon": [14.6, 12.4, 13.5]})


def ramp_m(lat, lon):
    return 100 + 400 * (lat - 60) + 50 * (lon - 12)


def write_geotiff(path, height_m, crs="EPSG:4326", west=12):
    shape = {"height": len(LAT), "width": len(LON), "count": 1, "dtype": "float32"}
    place = {"crs": crs, "transform": from_origin(west, 62, 0.01, 0.01)}
    with rasterio.open(path, "w", driver="GTiff", **shape, **place) as raster:
        raster.write(np.broadcast_to(height_m, (len(LAT), len(LON))).astype("f4"), 1)


def write_netcdf(path, height_m):
    lat, lon = ("lat", LAT, {"units": "degrees_north"}), ("lon", LON, {"units": "degrees_east"})
    dataset = xr.Dataset({"z": (("lat", "lon"), height_m)}, {"lat": lat, "lon": lon}).sortby("lat")
    packed = {"dtype": "int16", "scale_factor": 0.5, "_FillValue": -9999}
    dataset.to_netcdf(path, encoding={"z": packed})


def test_the_shipped_terrain_has_known_places_right(downscaler, gauges):
    places = pd.DataFrame(
        [(61.63, 8.31, 1600, 2469), (60.2, 24.95, 1, 50), (64.4, -16.8, 800, 2000), (57, 3, 0, 0)],
        index=["Galdhøpiggen", "Helsinki", "Vatnajökull", "the North Sea"],
        columns=["lat", "lon", "least", "most"],
    )
    height_m = downscaler.points(gauges, places).elevation_m.values
    assert ((places.least <= height_m) & (height_m <= places.most)).all()


@pytest.mark.parametrize(("name", "write"), [("a.tif", write_geotiff), ("a.nc", write_netcdf)])
def test_a_users_raster_replaces_the_terrain(tmp_path, downscaler, gauges, name, write):
    write(tmp_path / name, ramp_m(LAT[:, None], LON))
    own = Downscaler.load(terrain=tmp_path / name, device="cpu")
    answer = own.points(gauges, PLACES)
    expected_m = [*ramp_m(PLACES.lat, PLACES.lon)[:2], np.nan]
    np.testing.assert_allclose(answer.elevation_m, expected_m, atol=1.5)
    assert "no terrain for 1 of" in answer.warnings[0]
    assert answer.model.startswith(downscaler.version + "+terrain-")


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: path.write_text("heights"), "cannot be read"),
        (lambda path: write_geotiff(path, 100, crs=None), "names no projection"),
        (lambda path: write_geotiff(path, 100, west=-120), "outside Europe"),
        (lambda path: write_geotiff(path, -9999), "no-data value"),
    ],
)
def test_a_bad_raster_is_refused_with_its_cause(tmp_path, write, cause):
    write(tmp_path / "a.tif")
    with pytest.raises(InvalidInput, match=cause):
        Downscaler.load(terrain=tmp_path / "a.tif")


@pytest.mark.skipif(not SRTM.exists(), reason="needs the SRTM30 file, which is not distributed")
def test_srtm30_agrees_with_the_shipped_terrain(downscaler, gauges):
    shipped_m, own_m = (
        model.points(gauges, gauges[["lat", "lon"]]).elevation_m
        for model in (downscaler, Downscaler.load(terrain=SRTM, device="cpu"))
    )
    assert abs(own_m - shipped_m).where(own_m > 1).mean() < 25
