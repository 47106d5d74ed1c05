"""Fills a data directory with small simulated days, by the worker's own code.

The gauges are the shipped example's, filed as if two national feeds had sent them. Each earlier
day has its rain scaled differently, so that no two days are alike.
"""

import datetime as dt
import shutil
import tempfile
from pathlib import Path

import pandas as pd

from ingest.readings import Delivery, gauge_days
from nordrain import assets
from nordrain.providers.days import end_of
from nordrain.providers.positions import Position
from nordrain.providers.reading import Reading
from service.models import Models
from service.settings import Settings
from service.worker.analysis import Analysis
from service.worker.schedule import Run

FIRST, GAP, LATEST = dt.date(2025, 12, 1), dt.date(2025, 12, 3), dt.date(2025, 12, 4)
DATES = (FIRST, dt.date(2025, 12, 2), LATEST)
"""`GAP` is not stored, and only `LATEST` is provisional."""

BBOX = (7.5, 58.0, 14.0, 61.0)
OSLO = {"lat": 59.91, "lon": 10.75}
SKAGERRAK = {"lat": 58.3, "lon": 10.0}
"""Inside the coverage, but at sea."""
SUSPECT_ID = "frost:planted"
"""A gauge by Oslo that reads 250 mm on the latest day."""

_made = {}


def filled(data_dir, downscaler):
    """Fill the folder with `DATES`, and return it. They are mapped only once in a process."""
    if downscaler.version not in _made:
        folder = tempfile.TemporaryDirectory()
        fill(Path(folder.name), downscaler)
        _made[downscaler.version] = folder
    return shutil.copytree(_made[downscaler.version].name, data_dir, dirs_exist_ok=True)


def fill(data_dir, downscaler, dates=DATES, **settings):
    """Store each of `dates`, with the last one provisional. `settings` may change the region."""
    for index, date in enumerate(dates):
        is_last = date == dates[-1]
        gauges = example_gauges()
        if is_last:
            gauges.loc[len(gauges)] = ["planted", 59.95, 10.7, 90, 250.0]
        else:
            gauges["precipitation_mm"] = (gauges.precipitation_mm * (1.5 + index)).round(1)
        store(data_dir, downscaler, date, gauges, final=not is_last, **settings)


def store(data_dir, downscaler, date, gauges, *, final, **settings):
    """Store a table of gauges as a day's readings, and map them. A stored day is revised."""
    now = end_of(date) + dt.timedelta(hours=1)
    readings = {"frost": [], "smhi": []}
    for row in gauges.itertuples():
        position = Position(row.lat, row.lon, float(row.elevation_m))
        reading = Reading(row.id, date, row.precipitation_mm, position)
        readings["frost" if row.lon < 12 else "smhi"].append(reading)
    deliveries = {source: Delivery(rows) for source, rows in readings.items()}
    gauge_days(data_dir).update(date, deliveries, now)

    region = {"analysis_bbox": BBOX, "analysis_resolution_km": 4}
    settings = Settings(data_dir=data_dir, **region | settings)
    analysis = Analysis(settings, Models(settings, downscaler))
    analysis.update(date, final, downscaler, Run("a test", now, {}, check=lambda: None))


def example_gauges():
    return pd.read_csv(assets.EXAMPLE_GAUGES, skiprows=1)
