import subprocess
import sys

import pytest

from nordrain import InvalidInput
from nordrain.formats import FORMATS


def test_the_table_is_light_to_import():
    code = "import sys, nordrain.formats; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "nordrain.formats" in modules
    assert not {"torch", "matplotlib", "netCDF4", "xarray"} & set(modules)


def test_a_picture_of_points_is_refused(make_points):
    with pytest.raises(InvalidInput, match=r"grids only.*json"):
        FORMATS["png"].write(make_points())


def test_a_missing_field_is_named(make_grid):
    with pytest.raises(InvalidInput, match=r"png needs mean_mm\. Add"):
        FORMATS["png"].write(make_grid().drop_vars("mean_mm"))
