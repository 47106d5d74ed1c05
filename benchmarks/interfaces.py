"""Time each kind of answer in Python, over HTTP and on the command line, beside PyKrige.

    make install-benchmark && .venv/bin/python benchmarks/interfaces.py

Every call gets new simulated gauges, so none is answered from the cache. The command line's time
includes starting Python and loading the model. PyKrige maps the same places in one process, and
gives only a mean and a variance.
"""

import os
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import pandas as pd
from nordic_grid import PARAMETERS, krige, make_gauges

from nordrain import Downscaler
from nordrain.formats import FORMATS
from nordrain.geography.projection import project_km

NORDRAIN = str(Path(sys.executable).with_name("nordrain"))
BOX = (12.5, 59, 17.5, 61.6)  # about 300 x 300 km
LEVELS = {"quantiles": [0.05, 0.25, 0.5, 0.75, 0.95], "thresholds_mm": [1, 10, 30]}
WITH_LEVELS = [*PARAMETERS, "quantiles_mm", "exceedance"]
# Name, gauges, format and options. Without a bbox, the answer is for ten points.
CASES: list[tuple[str, int, str, dict[str, Any]]] = [
    ("10 points", 500, "json", {}),
    ("300 km box", 500, "json", {"bbox": BOX}),
    ("300 km box, 50 members", 500, "netcdf", {"bbox": BOX, "members": 50}),
    ("Nordic, parameters", 1500, "netcdf", {"bbox": "nordic", "fields": PARAMETERS}),
    ("Nordic, 8 levels", 1500, "netcdf", {"bbox": "nordic", "fields": WITH_LEVELS, **LEVELS}),
    ("Nordic, picture", 1500, "png", {"bbox": "nordic"}),
    ("Nordic, parameters", 15_000, "netcdf", {"bbox": "nordic", "fields": PARAMETERS}),
]


@contextmanager
def serving(folder: Path) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [NORDRAIN, "serve", "--port", str(port)]
    with (
        subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as client,
    ):
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            yield client
        finally:
            server.terminate()


def median_ms(work: Callable[[pd.DataFrame], object], count: int, repeats: int) -> int:
    seconds = []
    for _ in range(repeats):
        gauges = make_gauges(count, secrets.randbelow(10**6))
        start = time.perf_counter()
        work(gauges)
        seconds.append(time.perf_counter() - start)
    return round(1000 * statistics.median(seconds))


def time_case(
    downscaler: Downscaler, client: httpx.Client, folder: Path, case: tuple[str, int, str, Any]
) -> dict[str, int]:
    _, count, format_name, options = case
    points = make_gauges(10, secrets.randbelow(10**6))[["lat", "lon"]]
    on_grid, output = "bbox" in options, FORMATS[format_name]
    texts = {name: ",".join(map(str, np.atleast_1d(value))) for name, value in options.items()}
    predict = downscaler.grid if on_grid else partial(downscaler.points, points=points)

    def in_python(gauges: pd.DataFrame) -> None:
        output.write(predict(gauges, **options))

    def over_http(gauges: pd.DataFrame) -> None:
        body = {"observations": gauges.to_dict("records"), **options}
        body |= {} if on_grid else {"points": points.to_dict("records")}
        path = "/v1/grid" if on_grid else "/v1/points"
        client.post(path, params={"f": format_name}, json=body).raise_for_status()

    def on_command_line(gauges: pd.DataFrame) -> None:
        gauges.to_csv(folder / "gauges.csv", index=False)
        points.to_csv(folder / "points.csv", index=False)
        flags = [f"--{name.replace('_', '-')}={text}" for name, text in texts.items()]
        flags += [] if on_grid else ["--points=points.csv"]
        command = [NORDRAIN, "predict", "gauges.csv", "-o", f"out{output.suffixes[0]}", *flags]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    xy_km = project_km(points.lat, points.lon)
    if on_grid:
        cells = downscaler.grid(points.assign(precipitation_mm=0), bbox=options["bbox"]).mean_mm
        xy_km = np.stack(np.meshgrid(cells.x, cells.y), -1)[cells.notnull()] / 1000
    return {
        "Python": median_ms(in_python, count, 5),
        "HTTP": median_ms(over_http, count, 5),
        "command": median_ms(on_command_line, count, 1),
        "PyKrige": median_ms(partial(krige, xy_km=xy_km), count, 1 if on_grid else 5),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["NORDRAIN_DATA_DIR"] = name
        with serving(Path(name)) as client:
            downscaler = Downscaler.load(device="cpu")
            rows = {case[:3]: time_case(downscaler, client, Path(name), case) for case in CASES}
    print("Milliseconds", pd.DataFrame(rows).T.to_string(), sep="\n")
