"""Hindcasts of maps and of catchments, and the reading of a long table."""

import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
import psutil

from benchmarks.speed import doors
from benchmarks.speed.doors import COMMAND, HTTP, NORDRAIN, PYTHON, as_text, time_command
from benchmarks.speed.inputs import make_catchments, write_long_table
from benchmarks.speed.measuring import PATIENCE_S, Figures, apart, elapsed_ms, peak_mb
from benchmarks.speed.predictions import AREA_LEVELS
from benchmarks.speed.run import Run
from nordrain import Downscaler, read_areas
from nordrain.fields import PARAMETERS
from nordrain.hindcast import Catchments, Maps, hindcast, read_record
from nordrain.options import AREA_MEMBERS, AreaOptions, Options
from service.hindcasts.formats import DOWNLOADS

GAUGES, DAYS_IN_30_YEARS = 1500, 10_957
SUM_DAYS = [3, 7]
POLL_S = 0.1


@dataclass(frozen=True)
class Job:
    folder: Path
    """Holds days.csv, and areas.geojson if the job is for catchments."""
    format: str
    options: dict[str, Any]

    @property
    def areas(self) -> Path | None:
        return next(self.folder.glob("areas.geojson"), None)

    def output(self, door: str) -> Path:
        return self.folder / f"{door}{DOWNLOADS[self.format].suffix}"


def hindcasts(run: Run) -> None:
    caption = (
        "1,500 gauges, from a CSV. Maps hold the three parameters, in Zarr. Catchments have 100"
        " members, five\nlevels and sums over 3 and 7 days, in NetCDF. Over HTTP, a job runs from"
        " the upload to the end of the\ndownload, and MB is the job's own process. The figures for"
        " 30 years are scaled from Python's."
    )
    with (
        run.table("Hindcasts", caption),
        doors.started([NORDRAIN, "worker"], run.folder, worker_poll_s=POLL_S) as worker,
    ):
        worker.wait_for_log("The worker is running")
        for row, days, areas in (
            ("Nordic maps, 2 days", 2, 0),
            ("Nordic maps, 20 days", 20, 0),
            ("30 catchments, 2 days", 2, 30),
        ):
            job = _make_job(run, days, areas)
            run.measure(row, PYTHON, apart, _in_python, job)
            run.measure(row, HTTP, _over_http, run, job, worker.pid)
            run.measure(row, COMMAND, _on_command_line, job)
            shutil.rmtree(job.folder)
        for days, areas in ((20, 30), (2, 300)):
            job = _make_job(run, days, areas)
            run.measure(f"{areas} catchments, {days} days", PYTHON, apart, _in_python, job)


def long_table(run: Run) -> None:
    with run.table("Reading a long table", "1,500 gauges for 30 years: 16.4 million rows."):
        for row, name in (("As Parquet", "years.parquet"), ("As CSV", "years.csv")):
            path = run.folder / name
            write_long_table(path, run.count(GAUGES), run.count(DAYS_IN_30_YEARS), run.random())
            run.measure(row, "", apart, _read, path)


def _make_job(run: Run, days: int, areas: int) -> Job:
    folder = Path(tempfile.mkdtemp(dir=run.folder))
    write_long_table(folder / "days.csv", run.count(GAUGES), run.count(days), run.random())
    if not areas:
        options = {"bbox": "nordic", "resolution_km": run.resolution_km(), "fields": PARAMETERS}
        return Job(folder, "zarr", options)
    catchments = make_catchments(run.count(areas), run.random())
    (folder / "areas.geojson").write_bytes(orjson.dumps(catchments))
    return Job(folder, "netcdf", AREA_LEVELS | {"sum_days": SUM_DAYS})


def _in_python(job: Job) -> Figures:
    downscaler, output = Downscaler.load(device="cpu"), job.output(PYTHON)
    marks_s: dict[str, list[float]] = {}

    def mark(stage: str, done: int, total: int) -> None:
        marks_s.setdefault(stage, []).append(time.perf_counter())

    start_s = time.perf_counter()
    if job.areas:
        options = AreaOptions(**AREA_LEVELS, members=AREA_MEMBERS)
        product = Catchments(read_areas(job.areas), SUM_DAYS, options)
    else:
        product = Maps("nordic", job.options["resolution_km"], options=Options(fields=PARAMETERS))
    record = read_record(job.folder / "days.csv")
    hindcast(downscaler, record, product, output, progress=mark)
    whole_s, times = time.perf_counter() - start_s, DAYS_IN_30_YEARS / len(record.span)

    stages_s = sum(marks[-1] - marks[0] for marks in marks_s.values())
    size = sum(path.stat().st_size for path in (output, *output.rglob("*")) if path.is_file())
    return {
        "ms": 1000 * whole_s,
        "hours for 30 years": stages_s * times / 3600,
        "GB for 30 years": size * times / 1e9,
    }


def _over_http(run: Run, job: Job, worker_pid: int) -> Figures:
    server, worker, peak = run.server, psutil.Process(worker_pid), 0.0
    files = {"observations": (job.folder / "days.csv").read_bytes()}
    files |= {"areas": job.areas.read_bytes()} if job.areas else {}
    query = as_text(job.options | {"f": job.format})

    start_s = time.perf_counter()
    path = server.post("/v1/hindcasts", params=query, files=files).headers["location"]
    try:
        while (status := server.get(path).json())["state"] != "done":
            if status["state"] == "failed" or time.perf_counter() > start_s + PATIENCE_S:
                raise RuntimeError(status)
            peak = max([peak, *(peak_mb(child.pid) for child in worker.children())])
            time.sleep(POLL_S)
        server.get(status["result"])
        return {"ms": 1000 * (time.perf_counter() - start_s), "MB": peak}
    finally:
        server.delete(path)


def _on_command_line(job: Job) -> Figures:
    files = {"output": job.output(COMMAND).name} | ({"areas": job.areas.name} if job.areas else {})
    return time_command("hindcast days.csv", job.options | files, job.folder)


def _read(path: Path) -> Figures:
    start_s = time.perf_counter()
    record = read_record(path)
    read_s, dates = time.perf_counter() - start_s, list(record.span)[::200]
    return {
        "File, GB": path.stat().st_size / 1e9,
        "Seconds to read": read_s,
        "ms to check a day": sum(elapsed_ms(record.day, date) for date in dates) / len(dates),
    }
