import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from nordrain import InvalidInput
from nordrain.formats import FORMATS


def test_the_table_is_light_to_import():
    code = "import sys, nordrain.formats; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "nordrain.formats" in modules
    assert not {"torch", "matplotlib", "netCDF4", "rasterio", "xarray"} & set(modules)


def test_a_picture_of_points_is_refused(make_points):
    with pytest.raises(InvalidInput, match=r"grids only.*json"):
        FORMATS["png"].write(make_points())


def test_a_refusal_names_the_formats_that_would_do(make_areas):
    with pytest.raises(InvalidInput, match=r"areas as one of json, netcdf, csv, geojson\.$"):
        FORMATS["covjson"].write(make_areas())


@pytest.mark.parametrize("name", ["geotiff", "csv"])
def test_threads_do_not_mix_their_files(make_grid, name):
    grids = [make_grid(3 + extra, 260)[["members_mm"]] for extra in range(12)]
    with ThreadPoolExecutor(8) as pool:
        files = list(pool.map(FORMATS[name].write, grids))
    assert files == [FORMATS[name].write(grid) for grid in grids]


def test_a_missing_field_is_named(make_grid):
    with pytest.raises(InvalidInput, match=r"png needs mean_mm\. Add"):
        FORMATS["png"].write(make_grid().drop_vars("mean_mm"))
