from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import rasterio
import shapely
import xarray as xr
from compliance_checker.cf.cf import CF1_11Check
from compliance_checker.suite import CheckSuite

from nordrain.fields import FIELDS
from nordrain.formats import FORMATS

SHAPES = [(5, 7), (1, 4), (4, 1), (1, 1)]
IN_ORDER = {"quantile": [1, 2, 0], "threshold_mm": [1, 0]}

dated_or_not = pytest.mark.parametrize("dated", [True, False])


@pytest.fixture
def save(tmp_path):
    def save(dataset):
        path = tmp_path / "rain.nc"
        path.write_bytes(FORMATS["netcdf"].write(dataset))
        return path

    return save


def cf_complaints(path):
    """Everything that the checker says, down to its mildest suggestions."""
    suite = CheckSuite()
    suite.checkers = {"cf": CF1_11Check}
    with suite.load_dataset(str(path)) as file:
        results, crashes = suite.run_all(file, ["cf"])["cf"]
    assert results
    assert not crashes
    return [(result.name, result.msgs) for result in results if result.value[0] < result.value[1]]


@dated_or_not
@pytest.mark.parametrize("order", [IN_ORDER, {}])
@pytest.mark.parametrize("maker", ["make_grid", "make_points"])
def test_it_follows_cf(request, save, maker, order, dated):
    dataset = request.getfixturevalue(maker)(dated=dated).isel(order)
    assert cf_complaints(save(dataset)) == []


@dated_or_not
@pytest.mark.parametrize("shape", SHAPES)
def test_xarray_finds_the_same_values_at_the_same_places(make_grid, save, shape, dated):
    grid = make_grid(*shape, dated=dated)
    file = xr.load_dataset(save(grid))
    file = file.isel(time=0) if dated else file
    for name in ["x", "y", "quantile", *FIELDS]:
        np.testing.assert_array_equal(file[name].values, grid[name].values, strict=True)
    assert file.threshold.values.tolist() == [10, 0.1]
    assert file.mean_mm.units == "mm"


@dated_or_not
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", ["mean_mm", "quantiles_mm"])
def test_gdal_finds_the_same_values_at_the_same_places(make_grid, save, name, shape, dated):
    grid = make_grid(*shape, dated=dated, resolution_km=3)
    places = [(x, y) for y in grid.y.values for x in grid.x.values]
    with rasterio.open(f"netcdf:{save(grid)}:{name}") as raster:
        assert raster.crs.to_epsg() == 3035
        assert raster.res == (3000, 3000)
        assert np.isnan(raster.nodata)
        found = np.array(list(raster.sample(places)))
    np.testing.assert_array_equal(found.T, grid[name].values.reshape(-1, len(places)))


def test_levels_in_order_name_their_dimensions(make_grid, save):
    file = xr.load_dataset(save(make_grid().isel(IN_ORDER)))
    assert file.quantiles_mm.dims == ("quantile", "time", "y", "x")
    assert file.exceedance.dims == ("threshold", "time", "y", "x")
    assert file.members_mm.dims == ("realization", "time", "y", "x")


def test_the_day_is_stamped_with_its_end(make_grid, save):
    file = xr.load_dataset(save(make_grid()))
    start, end = np.datetime64("2025-12-02T06"), np.datetime64("2025-12-03T06")
    np.testing.assert_array_equal(file.time, [end])
    np.testing.assert_array_equal(file.time_bounds, [[start, end]])


@pytest.mark.parametrize("line", [None, "Row 3 has no reading.", "Row 3 (Sodankylä) was merged."])
def test_the_file_describes_itself_however_many_the_warnings(make_grid, save, line):
    grid = make_grid().assign_attrs(warnings=[line] * 50_000 if line else [])
    about = xr.load_dataset(save(grid)).attrs
    assert about["nordrain_format_version"] == 1
    for name in ("model", "quantity", "seed", "period_start", "period_end"):
        assert about[name] == grid.attrs[name]
    for name in ("credits", "warnings"):
        assert about[name].splitlines() == grid.attrs[name]


def test_masked_tiles_take_no_room_and_read_back_as_missing(make_grid, save):
    grid = make_grid(500, 701)[["mean_mm"]]
    grid.mean_mm[:, :480] = np.nan
    grid.mean_mm[499, 0] = 3.5
    path = save(grid)
    assert path.stat().st_size < 0.5 * grid.mean_mm.nbytes
    np.testing.assert_array_equal(xr.load_dataset(path).mean_mm[0], grid.mean_mm)
    with rasterio.open(path) as raster:
        np.testing.assert_array_equal(raster.read(1), grid.mean_mm)


def test_points_keep_their_order_places_and_ids(make_points, save):
    points = make_points()
    file = xr.load_dataset(save(points)).isel(time=0)
    assert file.id.values.tolist() == ['Tromsø "=1+1"', "", "007"]
    for name in ["lat", "lon", "elevation_m", *FIELDS]:
        np.testing.assert_array_equal(file[name], points[name])


def test_areas_follow_cf_and_keep_their_values(make_areas, save):
    areas = make_areas()
    path = save(areas)
    assert cf_complaints(path) == []
    file = xr.load_dataset(path).isel(time=0)
    assert file.id.values.tolist() == ["=1+1", "-7", ""]
    assert shapely.contains_xy(areas.geometry.values, file.lon, file.lat).all()
    for name in ["area_km2", *areas.data_vars]:
        np.testing.assert_array_equal(file[name], areas[name])


def test_a_check_follows_cf_and_keeps_its_values(make_check, save):
    check = make_check()
    path = save(check)
    assert cf_complaints(path) == []
    file = xr.load_dataset(path).isel(time=0)
    for name in ["lat", "lon", *check.data_vars]:
        np.testing.assert_array_equal(file[name], check[name])


def test_a_series_follows_cf_and_keeps_its_values(series, save):
    path = save(series)
    assert cf_complaints(path) == []
    file = xr.load_dataset(path)
    for name in ["lat", "lon", "time", "model", *FIELDS]:
        np.testing.assert_array_equal(file[name], series[name])
    np.testing.assert_array_equal(file.time_bounds[:, 0], series.time - np.timedelta64(1, "D"))


def test_values_that_are_still_on_disk_can_be_written(make_grid, save, tmp_path):
    grid = make_grid()
    grid.to_netcdf(tmp_path / "stored.nc")
    with xr.open_dataset(tmp_path / "stored.nc") as lazy:
        path = save(lazy)
    np.testing.assert_array_equal(xr.load_dataset(path).mean_mm[0], grid.mean_mm)


def test_threads_do_not_mix_their_files(make_grid, tmp_path):
    grids = [make_grid(20 + extra, 150) for extra in range(24)]
    with ThreadPoolExecutor(8) as pool:
        files = list(pool.map(FORMATS["netcdf"].write, grids))
    for grid, content in zip(grids, files, strict=True):
        (tmp_path / "rain.nc").write_bytes(content)
        file = xr.load_dataset(tmp_path / "rain.nc").isel(time=0)
        np.testing.assert_array_equal(file.members_mm, grid.members_mm)
