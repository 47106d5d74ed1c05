"""Ingest a month of full-size NGCD days, beside the time that it takes just to read them.

    python benchmarks/ingest_month.py

The files are synthetic, with the real grid and size, and come from a stand-in for the CDS on
loopback. Reading means decoding RR with netCDF4, after a plain cdsapi download where the source is
the CDS. Each measurement runs in a fresh process, and leaves out its imports.
"""

import argparse
import datetime as dt
import multiprocessing
import os
import re
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cdsapi
import netCDF4
import numpy as np

from ingest.ngcd import CdsAccess, import_ngcd, ingest_ngcd
from ingest.ngcd.cds import DATASET

DAYS = [dt.date(2025, 1, day) for day in range(1, 32)]
MAX_RATIO = 2
MAX_MEMORY_MB = 1000


def read_zip(path: Path) -> None:
    with zipfile.ZipFile(path) as month:
        for name in month.namelist():
            with netCDF4.Dataset(name, memory=month.read(name)) as file:
                file["RR"][:]


def read_folder(path: Path) -> None:
    for day in sorted(path.iterdir()):
        with netCDF4.Dataset(day) as file:
            file["RR"][:]


def download_and_read(access: CdsAccess) -> None:
    request = {
        "variable": ["precipitation"],
        "spatial_interpolation_method": ["type_2"],
        "version": ["26_03"],
        "year": ["2025"],
        "month": ["01"],
        "day": [f"{day:%d}" for day in DAYS],
    }
    with tempfile.TemporaryDirectory() as folder:
        client = cdsapi.Client(access.url, access.key, quiet=True, progress=False)
        read_zip(Path(client.retrieve(DATASET, request, f"{folder}/month.zip")))


def ingest(access: CdsAccess) -> None:
    with tempfile.TemporaryDirectory() as data_dir:
        report = ingest_ngcd(Path(data_dir), access, DAYS[0], DAYS[-1])
    assert report.stored == DAYS, report


def import_files(path: Path) -> None:
    with tempfile.TemporaryDirectory() as data_dir:
        report = import_ngcd(Path(data_dir), [path])
    assert report.stored == DAYS, report


def timed(work: Callable[..., None], argument: object) -> tuple[float, float, float]:
    """Return wall seconds, CPU seconds and the process's peak memory in MB."""
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    work(argument)
    wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
    # getrusage would report the parent's peak, which a child inherits.
    (peak_kib,) = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return wall_s, cpu_s, int(peak_kib) * 1024 / 1e6


def measure(work: Callable[..., None], argument: object) -> tuple[float, float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(timed, work, argument).result()


def compare(
    name: str, read: Callable[..., None], store: Callable[..., None], source: object, repeats: int
) -> bool:
    """Print a pair of rows, and return whether storing is within its bounds."""
    runs = [(measure(read, source), measure(store, source)) for _ in range(repeats)]
    reading, storing = np.median(runs, axis=0)
    for verb, (wall_s, cpu_s, peak_mb) in (("read", reading), ("ingest", storing)):
        ratio = wall_s / reading[0]
        print(f"{f'{verb} from {name}':26}{wall_s:8.2f}{cpu_s:8.2f}{peak_mb:9.0f}{ratio:7.2f}")
    return bool(ratio <= MAX_RATIO and peak_mb < MAX_MEMORY_MB)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--zip", choices=["deflated", "stored"], default="stored")
    arguments = parser.parse_args()
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from standins.cds import serve_cds
    from standins.ngcd_files import file_name, ngcd_file

    with tempfile.TemporaryDirectory() as scratch:
        folder, month = Path(scratch, "days"), Path(scratch, "month.zip")
        folder.mkdir()
        compression = getattr(zipfile, f"ZIP_{arguments.zip.upper()}")
        with zipfile.ZipFile(month, "w", compression, compresslevel=1) as file:
            for day in DAYS:
                path = folder / file_name(day)
                path.write_bytes(ngcd_file(day, full_size=True))
                file.write(path, path.name)
        content = month.read_bytes()
        print(f"{len(DAYS)} files of {path.stat().st_size / 1e6:.1f} MB, in a {arguments.zip} zip")

        with serve_cds({"26_03": DAYS}, make_zip=lambda _: content) as cds:
            access = CdsAccess(cds.key, cds.url)
            print(f"{os.cpu_count()} cores; medians of {arguments.repeats} runs")
            print(f"{'':26}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'ratio':>7}")
            passed = [
                compare("loose files", read_folder, import_files, folder, arguments.repeats),
                compare("a zip", read_zip, import_files, month, arguments.repeats),
                compare("the CDS", download_and_read, ingest, access, arguments.repeats),
            ]
    print(f"Load average {os.getloadavg()[0]:.1f}")
    print(f"Within {MAX_RATIO} times and {MAX_MEMORY_MB} MB: {'yes' if all(passed) else 'NO'}")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
