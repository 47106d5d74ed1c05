"""Any damage to a file of polygons, a grid or a zip is either read or refused in words.

tests/gauges has the same for gauge files, workbooks and downloads. FUZZ_EXAMPLES sets the length.
"""

import datetime as dt
import json
import os
import zipfile
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.ngcd import import_ngcd
from nordrain import InvalidInput, TooLarge
from nordrain.gauges import read_background, read_points
from nordrain.products.areas import read_areas
from standins.ngcd_files import X_M, Y_M, file_name, ngcd_file, zipped

DATE = dt.date(2025, 1, 1)
RING = [[25.0, 61.0], [25.1, 61.0], [25.1, 61.05], [25.0, 61.0]]
POLYGON = {"type": "Polygon", "coordinates": [RING]}
FEATURE = {"type": "Feature", "id": 1, "properties": {"name": "a"}, "geometry": POLYGON}
COLLECTION = {"type": "FeatureCollection", "features": [FEATURE]}

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 40))
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=EXAMPLES)
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4)
json_values = st.recursive(
    scalars | st.sampled_from([RING, POLYGON, "Polygon", "MultiPolygon", "GeometryCollection"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*FEATURE]), inner),
    max_leaves=4,
)


def damaged(content):
    """Overwrite a few bytes. Hypothesis's own integers would keep to the file's first bytes."""

    def damage(random):
        result = bytearray(content)
        for _ in range(random.randint(1, 4)):
            result[random.randrange(len(result))] = random.choice([0, 255, random.randrange(256)])
        return bytes(result)

    return st.randoms(use_true_random=True).map(damage)


@st.composite
def changed(draw, value):
    """Put any JSON in the place of any part of a document."""
    if not isinstance(value, dict | list) or draw(st.integers(0, 5)) == 5:
        return draw(json_values)
    key, copy = (
        draw(st.sampled_from([*value] if isinstance(value, dict) else range(len(value)))),
        value.copy(),
    )
    copy[key] = draw(changed(value[key]))
    return copy


@settings(seeded, max_examples=4 * EXAMPLES)
@given(
    changed(COLLECTION).map(json.dumps).map(str.encode) | damaged(json.dumps(COLLECTION).encode())
)
def test_areas(content):
    with suppress(InvalidInput, TooLarge):
        areas = read_areas(content)
        assert len(areas) and (areas.area_km2 > 0).all()


@seeded
@given(damaged(b"id,lat,lon,elevation_m,precipitation_mm\na,61.5,25.25,90,3.2\nb,60,24,,0\n"))
def test_tables_of_points_and_backgrounds(content):
    for read in (read_points, read_background):
        with suppress(InvalidInput):
            assert np.isfinite(read(content).xy_km).all()


@pytest.mark.parametrize("format", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_grids(format, tmp_path, monkeypatch):
    monkeypatch.setattr("nordrain.isolation.CPU_LIMIT_S", 3)
    axes = {
        "time": pd.date_range("2024-12-31 18:00", periods=2, freq="12h"),
        "lat": [61, 61.1, 61.2],
        "lon": [25, 25.2, 25.4],
    }
    rain = xr.DataArray(np.ones((2, 3, 3), "f4"), axes, name="rr", attrs={"units": "mm/h"})
    rain.to_netcdf(path := tmp_path / "rain.nc", format=format)
    assert (read_background(path).amount_mm == 24).all()

    @seeded
    @given(damaged(path.read_bytes()))
    def read_or_refused(content):
        with suppress(InvalidInput, TooLarge):
            background = read_background(content)
            assert np.isfinite(background.xy_km).all() and (background.amount_mm >= 0).all()

    read_or_refused()


def test_ngcd_zips(tmp_path, monkeypatch):
    monkeypatch.setattr("nordrain.isolation.CPU_LIMIT_S", 3)
    small = ngcd_file(DATE, values=np.ones((2, 2)), x_m=X_M[:2], y_m=Y_M[:2])

    def as_zip(content):
        return zipped({file_name(DATE): content}, zipfile.ZIP_DEFLATED)

    @seeded
    @given(damaged(small).map(as_zip) | damaged(as_zip(b"CDF")))
    def refused(content):
        (tmp_path / "in.zip").write_bytes(content)
        report = import_ngcd(tmp_path / "data", [tmp_path / "in.zip"])
        assert report.problems and not report.stored

    refused()
