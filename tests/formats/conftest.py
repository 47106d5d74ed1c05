"""Answers as `Downscaler` gives them, with no symmetry for a flip or a transpose to hide in."""

import numpy as np
import pytest
import shapely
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


@pytest.fixture
def make_areas():
    def make(*, dated=True):
        # The first has a hole in its middle, and an outer ring that runs clockwise.
        holed = shapely.Polygon(
            [(10, 60), (10, 61), (12.123456789, 61), (12, 60)],
            [[(10.5, 60.2), (11.5, 60.2), (11.5, 60.8), (10.5, 60.8)]],
        )
        pair = shapely.MultiPolygon([shapely.box(20, 65, 20.1, 65.1), shapely.box(21, 66, 22, 67)])
        coords = {
            "id": ("area", np.array(["=1+1", -7, None], object)),
            "geometry": ("area", np.array([holed, shapely.box(5, 59, 5.0001, 59.0001), pair])),
            "area_km2": ("area", [12345.67890123, 0.000025, 80]),
        }
        areas = answer({"area": 3}, coords, {}, dated)
        of_places = ["wet_probability", "gamma_shape", "gamma_scale_mm"]
        return areas.drop_vars(of_places).assign(exceedance_anywhere=np.sqrt(areas.exceedance))

    return make


@pytest.fixture
def make_check():
    def make(*, dated=True):
        coords = {
            "id": ("observation", np.array(["Sodankylä", "b", None], object)),
            "lat": ("observation", [60.123456789, 69.65, np.nan]),
            "lon": ("observation", [24.987654321, -8.67, np.nan]),
        }
        return answer({"observation": 3}, coords, {}, dated).assign(
            precipitation_mm=("observation", [123.45, 0, np.nan]),
            verdict=("observation", ["suspect", "ok", "untestable"]),
            reason=("observation", ["Ten times its neighbours, a slip?", "It fits.", "No place."]),
        )

    return make


@pytest.fixture
def series():
    """Three days with a gap, from two versions of the model."""
    ends = np.array(["2025-12-01T06", "2025-12-02T06", "2025-12-04T06"], "datetime64[ns]")
    coords = {"time": ends, "lat": 60.25, "lon": 24.5}
    whole = {"period_start": "2025-11-30T06:00:00Z", "period_end": "2025-12-04T06:00:00Z"}
    days = answer({"time": 3}, coords, whole | {"model": "test-1, test-2"}, dated=False)
    return days.assign_coords(model=("time", ["test-1", "test-1", "test-2"]))


@pytest.fixture
def by_level():
    """What a format without lists should hold: each name, and its values."""

    def by_level(dataset):
        labels = {
            "quantile": ["0.95", "0.05", "0.5"],
            "threshold_mm": ["10", "0.1"],
            "member": ["0", "1", "2", "3"],
        }
        expected = {}
        for name, values in dataset.data_vars.items():
            if values.dims[0] in labels:
                for label, layer in zip(labels[values.dims[0]], values.values, strict=True):
                    expected[f"{name}_{label}"] = layer
            elif values.dtype.kind == "f":
                expected[name] = values.values
        return expected

    return by_level
