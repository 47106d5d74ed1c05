"""Simulated gauges, places and catchments on Nordic land."""

import datetime as dt
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import shapely

from nordrain.geography import land
from nordrain.geography.grid import Bbox, Grid
from nordrain.geography.projection import unproject

BOX = (12.5, 59.0, 17.5, 61.6)
"""About 300 x 300 km."""
RANGE_KM = 100
FIRST_DAY = dt.date(1995, 1, 1)

Seed = int | np.random.Generator


def cells_km(bbox: Bbox, resolution_km: int) -> np.ndarray:
    """The centres of the cells that a map has values for."""
    grid = Grid.covering(bbox, np.empty((0, 2)), resolution_km)
    row, column = land.near_land(grid.x_km, grid.y_km).nonzero()
    return np.c_[grid.x_km[column], grid.y_km[row]]


def places_km(count: int, seed: Seed, bbox: Bbox = "nordic") -> np.ndarray:
    random = np.random.default_rng(seed)
    return random.choice(cells_km(bbox, 5), count) + random.uniform(-2.5, 2.5, (count, 2))


def rain_mm(xy_km: np.ndarray, random: np.random.Generator) -> np.ndarray:
    waves = xy_km @ random.normal(0, 1 / RANGE_KM, (2, 50)) + random.uniform(0, 2 * np.pi, 50)
    root = 0.5 + 0.3 * np.cos(waves).sum(1) + random.normal(0, 0.3, len(xy_km))
    return (root.clip(0) ** 2).round(1)


def make_gauges(count: int, seed: Seed, bbox: Bbox = "nordic") -> pd.DataFrame:
    random = np.random.default_rng(seed)
    xy_km = places_km(count, random, bbox)
    lat, lon = np.round(unproject(xy_km), 4)
    return pd.DataFrame({"lat": lat, "lon": lon, "precipitation_mm": rain_mm(xy_km, random)})


def make_points(count: int, seed: Seed, bbox: Bbox = "nordic") -> pd.DataFrame:
    return make_gauges(count, seed, bbox)[["lat", "lon"]]


def make_catchments(count: int, seed: Seed) -> dict[str, Any]:
    """GeoJSON of ragged polygons of 100 to 3,000 km2, with 1,000 vertices each."""
    random, features = np.random.default_rng(seed), []
    turn, order = np.linspace(0, 2 * np.pi, 1000, endpoint=False), np.arange(2, 60)[:, None]
    for number, centre_km in enumerate(places_km(count, random)):
        radius = 1 + (0.5 / order * np.sin(order * turn + random.uniform(0, 7, order.shape))).sum(0)
        outline = radius.clip(0.1)[:, None] * np.c_[np.cos(turn), np.sin(turn)]
        outline *= (random.uniform(100, 3000) / shapely.Polygon(outline).area) ** 0.5
        lat, lon = np.round(unproject(centre_km + outline), 6)
        ring = np.c_[lon, lat].tolist()
        geometry = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
        features.append({"type": "Feature", "id": number, "properties": {}, "geometry": geometry})
    return {"type": "FeatureCollection", "features": features}


def write_long_table(path: Path, gauges: int, days: int, seed: Seed) -> None:
    """A row for each day and gauge, as CSV or Parquet."""
    random = np.random.default_rng(seed)
    xy_km = places_km(gauges, random)
    lat, lon = np.round(unproject(xy_km), 4)
    day, gauge = np.indices((days, gauges), np.int32).reshape(2, -1)
    columns = {
        "date": pa.array(pd.date_range(FIRST_DAY, periods=days).date).take(day),
        "id": pa.array([f"SN{number}" for number in range(gauges)]).take(gauge),
        "lat": lat[gauge],
        "lon": lon[gauge],
        "precipitation_mm": np.concatenate([rain_mm(xy_km, random) for _ in range(days)]),
    }
    write = pa.csv.write_csv if path.suffix == ".csv" else pa.parquet.write_table
    write(pa.table(columns), path)
