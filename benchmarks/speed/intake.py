"""The ingests that are timed in Python. Their module is light, since ingest needs no torch."""

import datetime as dt
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import cdsapi
import netCDF4

from benchmarks.speed.measuring import Figures, elapsed_ms
from ingest.feeds import Feeds, ingest_gauges
from ingest.ngcd import CdsAccess, import_ngcd, ingest_ngcd
from ingest.ngcd.cds import DATASET

VERSION = "26_03"


def into_empty_folder(work: Callable[..., None], source: object, days: list[dt.date]) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        return {"ms": elapsed_ms(work, Path(folder), source, days)}


def import_files(folder: Path, path: Path, days: list[dt.date]) -> None:
    report = import_ngcd(folder, [path])
    assert report.stored == days, report


def fetch_ngcd(folder: Path, access: CdsAccess, days: list[dt.date]) -> None:
    report = ingest_ngcd(folder, access, days[0], days[-1])
    assert report.stored == days, report


def fetch_gauges(folder: Path, feeds: Feeds, days: list[dt.date]) -> None:
    result = ingest_gauges(folder, days[0], days[-1], feeds=feeds)
    assert result.changed == days, result


def read_files(_: Path, path: Path, days: list[dt.date]) -> None:
    for day in path.iterdir():
        with netCDF4.Dataset(day) as file:
            file["RR"][:]


def read_zip(_: Path, path: Path, days: list[dt.date]) -> None:
    with zipfile.ZipFile(path) as month:
        for name in month.namelist():
            with netCDF4.Dataset(name, memory=month.read(name)) as file:
                file["RR"][:]


def download_and_read(folder: Path, access: CdsAccess, days: list[dt.date]) -> None:
    request = {
        "variable": ["precipitation"],
        "spatial_interpolation_method": ["type_2"],
        "version": [VERSION],
        "year": [f"{days[0]:%Y}"],
        "month": [f"{days[0]:%m}"],
        "day": [f"{day:%d}" for day in days],
    }
    client = cdsapi.Client(access.url, access.key, quiet=True, progress=False)
    read_zip(folder, Path(client.retrieve(DATASET, request, f"{folder}/month.zip")), days)
