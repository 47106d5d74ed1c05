"""Tiles and their TileJSON."""

import io

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from PIL import Image
from rasterio import Affine
from rasterio.warp import reproject

from ingest.archive import analysis_days
from ingest.archive.days import read_day
from standins.stored_days import LATEST, example_gauges, filled, store

HALF_WORLD_M = 20_037_508.342789244
Z, X, Y = 6, 33, 18


@pytest.fixture
def folder(tmp_path, shipped_model):
    return filled(tmp_path, shipped_model)


def pixels(reply):
    assert reply.headers["content-type"] == "image/png"
    return np.asarray(Image.open(io.BytesIO(reply.content)))


def warped_by_gdal(field):
    """The field at the pixels of tile Z, X, Y."""
    side_m = 2 * HALF_WORLD_M / 2**Z
    west_m, north_m = X * side_m - HALF_WORLD_M, HALF_WORLD_M - Y * side_m
    tile = np.full((256, 256), np.nan, np.float32)
    reproject(
        field.values.squeeze(),
        tile,
        src_crs="EPSG:3035",
        src_transform=Affine(4000, 0, field.x[0].item() - 2000, 0, -4000, field.y[0].item() + 2000),
        dst_crs="EPSG:3857",
        dst_transform=Affine(side_m / 256, 0, west_m, 0, -side_m / 256, north_m),
        dst_nodata=np.nan,
    )
    return tile


def test_a_tile_shows_the_legends_colours_where_gdal_puts_the_values(start_server, folder):
    api = start_server(data_dir=folder)
    grid = read_day(analysis_days(folder)).grid(quantiles=[0.9], thresholds_mm=[2])
    near_gauge = warped_by_gdal(grid.nearest_gauge_km) < 50
    queries = {"quantiles_mm": "quantiles=0.9", "exceedance": "thresholds_mm=2"}
    for layer in ("wet_probability", "mean_mm", *queries):
        about = api.get(f"/v1/tiles/latest/{layer}/tilejson.json?{queries.get(layer, '')}").json()
        tile = pixels(api.get(about["tiles"][0].format(z=Z, x=X, y=Y)))
        values, stops = warped_by_gdal(grid[layer]), about["legend_scale"]["stops"]
        colours = np.rint(np.array([to_rgb(stop["colour"]) for stop in stops]) * 255)
        expected = colours[np.digitize(values, [stop["value"] for stop in stops]) - 1]
        assert len(np.unique(expected[near_gauge], axis=0)) > 2
        # GDAL approximates the projection, to an eighth of a pixel.
        assert (tile[..., :3] == expected).all(axis=-1)[near_gauge].mean() > 0.98
        assert (tile[..., 3] == np.where(np.isnan(values), 0, 255)).mean() > 0.99


def test_far_from_any_gauge_is_faded_and_hatched(start_server, tmp_path, shipped_model):
    store(tmp_path, shipped_model, LATEST, example_gauges()[:1], final=True)
    api = start_server(data_dir=tmp_path)
    # Nowhere is this likely, so every difference of colour comes from the distance.
    tile = pixels(api.get(f"/v1/tiles/latest/exceedance/{Z}/{X}/{Y}.png?thresholds_mm=5000"))
    km = warped_by_gdal(read_day(analysis_days(tmp_path)).grid().nearest_gauge_km)
    near, far = (
        np.unique(tile[where & (tile[..., 3] > 0)], axis=0) for where in (km < 40, km > 110)
    )
    assert near.tolist() == [[255, 253, 245, 255]]
    assert len(far) == 2 and near.tolist()[0] not in far.tolist()


def test_the_rest_of_the_world_is_transparent(start_server, folder, problem_of):
    api = start_server(data_dir=folder)
    for tile in ("6/0/0", "6/1/42", "24/16777215/16777215"):
        assert not pixels(api.get(f"/v1/tiles/latest/mean_mm/{tile}.png"))[..., 3].any()
    assert 0 < pixels(api.get("/v1/tiles/latest/mean_mm/0/0/0.png"))[..., 3].astype(bool).sum() < 40

    for path, hint in (
        ("mean_mm/2/4/0.png", "x must be from 0 to 3"),
        ("mean_mm/99999999999/0/0.png", "z must be from 0 to 24"),
        ("mean_mm/{z}/0/0.png", "z: "),
        ("members_mm/0/0/0.png", "layer must be one of"),
        ("exceedance/tilejson.json", "thresholds_mm=10"),
        ("quantiles_mm/0/0/0.png?quantiles=0.1,0.9", "needs one value"),
        ("mean_mm/0/0/0.png?quantiles=0.5", "only for the layer quantiles_mm"),
    ):
        assert hint in problem_of(api.get(f"/v1/tiles/latest/{path}"), 422)["detail"]


def test_tilejson_is_dated_credited_and_passes_on_only_a_key_from_the_query(start_server, folder):
    key, path = "first-key-0123456789", "/v1/tiles/latest/exceedance/tilejson.json?thresholds_mm=10"
    maps = analysis_days(folder)
    with maps.read(LATEST) as day:
        credits = [*day.attrs["credits"], "<b>Bold</b> & sons"]
        maps.publish(LATEST, day.load().assign_attrs(credits=credits), day.attrs["info"])
    api = start_server(data_dir=folder, api_keys=key)
    about = api.get(path, headers={"x-api-key": key}).json()
    url = f"{api.base_url}/v1/tiles/2025-12-04/exceedance/{{z}}/{{x}}/{{y}}.png?thresholds_mm=10"
    assert about["tiles"] == [url]
    assert api.get(f"{path}&key={key}").json()["tiles"] == [f"{url}&key={key}"]
    assert about["name"] == "Probability of more than 10 mm, 2025-12-04"
    assert "SMHI" in about["attribution"] and "&lt;b&gt;Bold" in about["attribution"]
    assert about["bounds"] == api.get(f"/v1/days/latest?key={key}").json()["coverage"]["bbox"]
