"""Answers as `Downscaler` gives them, with no symmetry for a flip or a transpose to hide in."""

import numpy as np
import pytest
import xarray as xr

from nordrain.fields import FIELDS, QUANTITY

# Not in order: lists come back in the order asked.
LEVELS = {"quantile": [0.95, 0.05, 0.5], "threshold_mm": [10.0, 0.1], "member": [0, 1, 2, 3]}
PERIOD = {"period_start": "2025-12-02T06:00:00Z", "period_end": "2025-12-03T06:00:00Z"}


def answer(sizes, coords, attrs, dated):
    rng = np.random.default_rng(0)
    variables = {}
    for name, field in FIELDS.items():
        dims = ({field.layer: len(LEVELS[field.layer])} if field.layer else {}) | sizes
        values = rng.random(tuple(dims.values()), np.float32) * (1 if field.units == "1" else 30)
        variables[name] = tuple(dims), values, {"long_name": field.long_name, "units": field.units}
    about = {
        "model": "test-1",
        "quantity": QUANTITY,
        "credits": ["Terrain: Lantmäteriet", "Gauges: the caller's"],
        "warnings": ["Row 3 (Sodankylä) has no reading.", "Rows 4 and 5 were merged."],
        "seed": 7,
    }
    return xr.Dataset(variables, LEVELS | coords, about | attrs | (PERIOD if dated else {}))


@pytest.fixture
def make_grid():
    def make(ny=5, nx=7, *, dated=True, resolution_km=1, west_km=4300, north_km=4200):
        x_m = (west_km + (np.arange(nx) + 0.5) * resolution_km) * 1000
        y_m = (north_km - (np.arange(ny) + 0.5) * resolution_km) * 1000
        coords = {
            "x": x_m,
            "y": y_m,
            "gauge_x": ("gauge", x_m[[0, -1]]),
            "gauge_y": ("gauge", y_m[[-1, ny // 2]]),
            "gauge_amount_mm": ("gauge", [0.0, 12.5]),
        }
        attrs = {"crs": "EPSG:3035", "resolution_km": resolution_km}
        grid = answer({"y": ny, "x": nx}, coords, attrs, dated)
        for values in grid.data_vars.values():
            values.data[..., : ny // 4, : nx // 3] = np.nan
        return grid

    return make


@pytest.fixture
def make_points():
    def make(*, dated=True):
        coords = {
            "lat": ("point", [60.123456789, 69.65, 55.0]),
            "lon": ("point", [24.987654321, 18.96, -3.25]),
            "elevation_m": ("point", [1234.5, np.nan, -2.100000381]),
            "id": ("point", np.array(['Tromsø "=1+1"', None, "007"], object)),
        }
        return answer({"point": 3}, coords, {}, dated)

    return make
