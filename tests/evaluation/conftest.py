"""Simulated days at a small network: smooth rain, and a background that knows some of it."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from typer.testing import CliRunner

from nordrain.geography.projection import project_km
from service.cli import app


def _simulate(days, gauges, first=dt.date(2025, 2, 26)):
    random = np.random.default_rng(1)
    lat, lon = random.uniform(61, 62, gauges), random.uniform(24, 26, gauges)
    xy_km = project_km(lat, lon)
    covariance = np.exp(-cdist(xy_km, xy_km) / 70) + 0.05 * np.eye(gauges)
    roots = random.multivariate_normal(np.full(gauges, 1.5), covariance, days)
    guesses = roots + random.normal(0, 0.2, roots.shape)
    return pd.DataFrame(
        {
            "date": np.repeat([first + dt.timedelta(day) for day in range(days)], gauges),
            "id": np.tile([f"s{number}" for number in range(gauges)], days),
            "lat": np.tile(lat, days),
            "lon": np.tile(lon, days),
            "precipitation_mm": (roots.clip(0) ** 2).round(1).ravel(),
            "background_mm": (guesses.clip(0) ** 2).round(2).ravel(),
        }
    )


@pytest.fixture(scope="session")
def simulate():
    return _simulate


@pytest.fixture(scope="session")
def nordrain():
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """Store a table's days as the feeds would, in a data folder that is this test's own."""
    from ingest.readings import Delivery, gauge_days
    from nordrain.providers.positions import Position
    from nordrain.providers.reading import Reading

    monkeypatch.setenv("NORDRAIN_DATA_DIR", str(tmp_path / "data"))

    def store(table):
        for date, rows in table.groupby("date"):
            readings = [
                Reading(row.id, date, row.precipitation_mm, Position(row.lat, row.lon))
                for row in rows.itertuples()
            ]
            deliveries = {"fmi": Delivery(readings)}
            gauge_days(tmp_path / "data").update(date, deliveries, dt.datetime.now(dt.UTC))

    return store
