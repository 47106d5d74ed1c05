"""Write a tiny data directory that holds every stored format, for the upgrade test.

    .venv/bin/python scripts/build_stored_formats.py tests/upgrade/data/2

Run it, with the next free number, whenever a format's version changes. Keep the earlier folders:
they stand for the data that operators have. The rain is simulated, and the model is untrained.
"""

import datetime as dt
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from ingest.archive import ngcd_days
from ingest.archive.ngcd import Edition
from ingest.ngcd import jobs as cds_jobs
from ingest.ngcd.catalogue import Batch, Offer
from ingest.ngcd.product import day_dataset
from ingest.ngcd_amounts import GRID
from ingest.readings import Delivery, gauge_days
from nordrain import assets
from nordrain.neural_process.model import CorrConvNP, ModelConfig
from nordrain.neural_process.weights import Provenance, save_weights
from nordrain.providers.days import end_of
from nordrain.providers.positions import Position
from nordrain.providers.reading import Reading
from service.hindcasts.choices import HindcastChoices
from service.hindcasts.jobs import JobStore, Order, State
from service.models import Models, open_store
from service.settings import Settings
from service.worker.analysis import Analysis
from service.worker.gauges import GaugeFetch, Progress
from service.worker.records import HEARTBEAT, Heartbeat, Record, Records
from service.worker.runner import Runner

DATE = dt.date(2025, 12, 3)
NOW = end_of(DATE) + dt.timedelta(hours=1)
BBOX = (9.5, 59.5, 11.5, 60.5)
TINY = ModelConfig(channels=[4, 4], up_blocks=[1], decoder_channels=4, latent_channels=4)


def store_model(settings: Settings) -> None:
    torch.manual_seed(0)
    store = open_store(settings)
    with tempfile.TemporaryDirectory() as folder:
        save_weights(Path(folder, "tiny"), CorrConvNP(TINY), Provenance("untrained"))
        version = store.add(Path(folder, "tiny")).version
    store.promote(version, gate=lambda _: None)


def store_readings(settings: Settings, gauges: pd.DataFrame) -> None:
    readings = [
        Reading(row.id, DATE, row.precipitation_mm, Position(row.lat, row.lon, row.elevation_m))
        for row in gauges.itertuples()
    ]
    gauge_days(settings.data_dir).update(DATE, {"frost": Delivery(readings)}, NOW)
    memo = Progress(first=DATE, last=DATE, open_since={DATE: NOW}).model_dump(mode="json")
    records = Records(settings.data_dir)
    records.write(GaugeFetch.name, Record(started=NOW, finished=NOW, memo=memo))
    records.write(HEARTBEAT, Heartbeat(at=NOW, off=[], stopped=True))


def store_map(settings: Settings) -> None:
    analysis = Analysis(settings, Models.load(settings))
    assert Runner(settings, [analysis], clock=lambda: NOW).perform(analysis.name)


def store_ngcd(settings: Settings) -> None:
    store, edition = ngcd_days(settings.data_dir), Edition("type_2", "26.03")
    amount_mm = np.full(GRID.shape, np.nan, np.float32)
    amount_mm[1800:1810, 360:370] = np.arange(100).reshape(10, 10) / 10
    store.publish(DATE, day_dataset(DATE, amount_mm), vars(edition) | {"source": "simulated"})
    batch = Batch(Offer(edition, (("version", "26_03"),)), (DATE + dt.timedelta(days=1),))
    cds_jobs.JobFile(store.root / "jobs.json").add(cds_jobs.Job("made-up", batch, NOW.timestamp()))


def store_hindcast_job(settings: Settings, gauges: pd.DataFrame) -> None:
    model = open_store(settings).history()[0]
    order = Order(owner=None, created_at=NOW, model=model, format="netcdf")
    table = gauges.assign(date=DATE).to_csv(index=False).encode()
    choices = HindcastChoices(resolution_km=20)
    _, job = JobStore(settings).add(order, choices, [("gauges.csv", table)])
    job.report(State(at=NOW, state="running"))


def build(data_dir: Path) -> None:
    data_dir.mkdir(parents=True)
    settings = Settings(
        data_dir=data_dir, analysis_bbox=BBOX, analysis_resolution_km=10, device="cpu"
    )
    gauges = pd.read_csv(assets.EXAMPLE_GAUGES, skiprows=1).astype({"elevation_m": float})
    gauges = gauges[gauges.lon.between(*BBOX[::2]) & gauges.lat.between(*BBOX[1::2])]
    store_model(settings)
    store_readings(settings, gauges)
    store_map(settings)
    store_ngcd(settings)
    store_hindcast_job(settings, gauges)
    for lock in list(data_dir.rglob("*.lock")):
        lock.unlink()


if __name__ == "__main__":
    build(Path(sys.argv[1]))
