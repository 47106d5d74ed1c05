"""Days a second for the Nordic grid and for 300 catchments, and from them the time for 30 years.

    .venv/bin/python benchmarks/hindcast.py [--days 20] [--table-years 30]

The gauges are 1,500 simulated ones, in a CSV. `--table-years` times only the reading of so long
a table, as CSV and as Parquet.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from nordic_places import catchment_outlines, places_on_land_km

import nordrain
from nordrain.geography import projection
from nordrain.hindcast import Catchments, Maps, hindcast, read_record
from nordrain.options import AreaOptions

GAUGES, CATCHMENTS, DAYS_IN_30_YEARS = 1500, 300, 10_957


def write_table(path: Path, days: int) -> None:
    random = np.random.default_rng()
    lat, lon = np.round(projection.unproject(places_on_land_km(random, GAUGES)), 4)
    day, gauge = np.indices((days, GAUGES), np.int32).reshape(2, -1)
    wave = np.sin(lat[gauge] * 1.5 + day) * np.cos(lon[gauge] + day / 3)
    columns = {
        "date": pa.array(pd.date_range("1995-01-01", periods=days).date).take(day),
        "id": pa.array([f"SN{number}" for number in range(GAUGES)]).take(gauge),
        "lat": lat[gauge],
        "lon": lon[gauge],
        "precipitation_mm": ((1 + 2 * wave + random.normal(0, 0.3, len(day))).clip(0) ** 2).round(
            1
        ),
    }
    write = pa.csv.write_csv if path.suffix == ".csv" else pa.parquet.write_table
    write(pa.table(columns), path)


def catchments() -> Catchments:
    polygons = catchment_outlines(np.random.default_rng(), CATCHMENTS)
    options = AreaOptions(quantiles=[0.05, 0.5, 0.95], thresholds_mm=[1, 10], members=100)
    return Catchments(nordrain.Areas.from_geojson(polygons), sum_days=[3, 7], options=options)


def time_run(table: Path, output: Path) -> None:
    product = Maps("nordic") if output.suffix == ".zarr" else catchments()
    downscaler, record = nordrain.Downscaler.load(), read_record(table)
    marks: dict[str, list[float]] = {}
    hindcast(
        downscaler,
        record,
        product,
        output,
        progress=lambda stage, *_: marks.setdefault(stage, []).append(time.perf_counter()),
    )
    days = len(record.span)
    day_s = sum(times[-1] - times[0] for times in marks.values()) / days
    files = [path for path in (output, *output.rglob("*")) if path.is_file()]
    size_gb = sum(path.stat().st_size for path in files) / days * DAYS_IN_30_YEARS / 1e9
    name = "The Nordic grid" if isinstance(product, Maps) else f"{CATCHMENTS} catchments"
    print(
        f"{name}: {1 / day_s:.2f} days/s. 30 years: {day_s * DAYS_IN_30_YEARS / 3600:.1f} h, "
        f"{size_gb:,.1f} GB. {peak_memory()}"
    )


def time_reading(table: Path) -> None:
    start, cpu = time.perf_counter(), time.process_time()
    record = read_record(table)
    wall_s, cpu_s = time.perf_counter() - start, time.process_time() - cpu
    dates, cpu = list(record.span)[:: max(len(record.span) // 50, 1)], time.process_time()
    assert all(len(record.day(date).gauges) for date in dates)
    print(
        f"{len(record.span) * GAUGES:,} rows, {table.stat().st_size / 1e6:,.0f} MB of "
        f"{table.suffix}: read in {wall_s:.0f} s ({cpu_s:.0f} CPU), then "
        f"{(time.process_time() - cpu) / len(dates) * 1000:.0f} ms a day to check. {peak_memory()}"
    )


def peak_memory() -> str:
    return f"Peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB."


def apart(function, *arguments) -> None:
    """Each step has a process of its own, and so a peak memory of its own."""
    process = multiprocessing.get_context("spawn").Process(target=function, args=arguments)
    process.start()
    process.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=20)
    parser.add_argument("--table-years", type=float)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if arguments.table_years:
            for table in (folder / "gauges.parquet", folder / "gauges.csv"):
                apart(write_table, table, round(arguments.table_years * 365.25))
                apart(time_reading, table)
            return
        write_table(folder / "gauges.csv", arguments.days)
        for output in ("rain.zarr", "rain.nc"):
            apart(time_run, folder / "gauges.csv", folder / output)


if __name__ == "__main__":
    main()
