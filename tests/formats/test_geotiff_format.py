import numpy as np
import pytest
import rasterio
from PIL import Image
from rio_cogeo import cog_validate

from nordrain.formats import FORMATS


@pytest.fixture
def save(tmp_path):
    def save(grid):
        path = tmp_path / "rain.tif"
        path.write_bytes(FORMATS["geotiff"].write(grid))
        return path

    return save


@pytest.mark.parametrize("shape", [(5, 7), (1, 4), (4, 1), (1, 1)])
def test_gdal_finds_the_same_values_at_the_same_places(make_grid, by_level, save, shape):
    grid = make_grid(*shape, resolution_km=3)
    places = [(x, y) for y in grid.y.values for x in grid.x.values]
    expected = by_level(grid)
    with rasterio.open(save(grid)) as raster:
        assert (raster.crs.to_epsg(), raster.res) == (3035, (3000, 3000))
        assert np.isnan(raster.nodata)
        assert raster.descriptions == tuple(expected)
        found = np.array(list(raster.sample(places)))
    np.testing.assert_array_equal(found.T, [layer.ravel() for layer in expected.values()])


def test_a_reader_without_gdal_finds_north_at_the_top(make_grid, save):
    grid = make_grid(300, 40)[["mean_mm"]]
    with Image.open(save(grid)) as image:
        np.testing.assert_array_equal(np.asarray(image), grid.mean_mm)


def test_a_band_says_what_it_holds(make_grid, save):
    with rasterio.open(save(make_grid()[["quantiles_mm", "exceedance"]])) as raster:
        assert raster.units == ("mm", "mm", "mm", "1", "1")
        assert raster.tags(2).items() >= {"field": "quantiles_mm", "quantile": "0.05"}.items()
        assert raster.tags(4).items() >= {"field": "exceedance", "threshold_mm": "10"}.items()


@pytest.mark.parametrize("count", [1, 50_000])
def test_the_file_describes_itself_however_many_the_warnings(make_grid, save, count):
    grid = make_grid().assign_attrs(warnings=["Row 3 (<b>Sodankylä & co) was merged."] * count)
    with rasterio.open(save(grid)) as raster:
        about = raster.tags()
    assert about["nordrain_format_version"] == "1"
    for name in ("model", "quantity", "seed", "period_start", "period_end"):
        assert about[name] == str(grid.attrs[name])
    for name in ("credits", "warnings"):
        assert about[name].splitlines() == grid.attrs[name]


@pytest.mark.parametrize("shape", [(700, 530), (1, 600)])
def test_it_is_cloud_optimised(make_grid, save, shape):
    grid = make_grid(*shape)[["wet_probability", "mean_mm"]]
    path = save(grid)
    assert cog_validate(path, strict=True) == (True, [], [])
    with rasterio.open(path) as raster, rasterio.open(path, overview_level=1) as overview:
        assert raster.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        np.testing.assert_array_equal(raster.read(2), grid.mean_mm)
        shown = overview.read(2)
    assert np.isin(shown[~np.isnan(shown)], grid.mean_mm).all()


def test_it_needs_no_temporary_folder(make_grid, save, monkeypatch, tmp_path):
    for name in ("CPL_TMPDIR", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    monkeypatch.chdir(tmp_path)
    path = save(make_grid(20, 600)[["mean_mm"]])
    assert list(tmp_path.iterdir()) == [path]
    with rasterio.open(path) as raster:
        assert raster.overviews(1) == [2, 4]


def test_a_small_grid_has_small_tiles(make_grid, save):
    with rasterio.open(save(make_grid(5, 20))) as raster:
        assert raster.block_shapes[0] == (16, 32)
