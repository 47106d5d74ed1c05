"""A week of three gauges, in which 4 January has no row and 6 January no usable one."""

import json

import pandas as pd
import pytest
import shapely

from nordrain import Downscaler, read_areas

GAUGES = {"a": (61.0, 25.0), "b": (61.2, 25.3), "c": (60.9, 25.5)}


@pytest.fixture(scope="session")
def model():
    return Downscaler.load(device="cpu")


@pytest.fixture
def week():
    rows = [
        (f"2024-01-0{day}", id, lat, lon, None if day == 6 else (day * 7 + index * 5) % 11 / 2)
        for day in (1, 2, 3, 5, 6, 7)
        for index, (id, (lat, lon)) in enumerate(GAUGES.items())
    ]
    rows.append(("2024-01-02", "negative", 61.1, 25.1, -5))
    return pd.DataFrame(rows, columns=["date", "id", "lat", "lon", "precipitation_mm"])


@pytest.fixture
def week_file(week, tmp_path):
    week.to_csv(tmp_path / "week.csv", index=False)
    return tmp_path / "week.csv"


@pytest.fixture
def areas_file(tmp_path):
    boxes = {"007": (25.0, 61.0, 25.1, 61.05), "=1+1": (25.3, 61.1, 25.4, 61.15)}
    features = [
        {"type": "Feature", "id": id, "geometry": shapely.box(*box).__geo_interface__}
        for id, box in boxes.items()
    ]
    path = tmp_path / "areas.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


@pytest.fixture
def areas(areas_file):
    return read_areas(areas_file)
