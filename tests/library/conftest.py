import numpy as np
import pandas as pd
import pytest

from nordrain import Downscaler
from nordrain.geography.projection import unproject


@pytest.fixture(scope="session")
def downscaler():
    return Downscaler.load(device="cpu")


@pytest.fixture(scope="session")
def table_at():
    """Make a table from positions in EPSG:3035 kilometres."""

    def make(xy_km, **columns):
        lat, lon = unproject(np.asarray(xy_km, float).reshape(-1, 2))
        return pd.DataFrame({"lat": lat, "lon": lon, **columns})

    return make


@pytest.fixture(scope="session")
def gauges(table_at):
    """A lopsided day over southern Norway and Sweden, partly dry."""
    random = np.random.default_rng(0)
    xy_km = random.uniform((3900, 3600), (5000, 4700), (900, 2))
    root = 1 + 2 * np.sin(xy_km[:, 0] / 70) * np.cos(xy_km[:, 1] / 110) + random.normal(0, 0.3, 900)
    return table_at(xy_km, precipitation_mm=(root.clip(0) ** 2).round(1))
