"""From a new process to its first use."""

import sys
import time

from benchmarks.speed.doors import NORDRAIN, serving, time_program
from benchmarks.speed.measuring import Figures, peak_mb
from benchmarks.speed.run import Run


def start_up(run: Run) -> None:
    python = [sys.executable, "-c"]
    programs = {
        "`import nordrain`": [*python, "import nordrain"],
        "`nordrain --help`": [NORDRAIN, "--help"],
        "`import torch`, for comparison": [*python, "import torch"],
        "`Downscaler.load()`": [*python, "import nordrain; nordrain.Downscaler.load(device='cpu')"],
    }
    with run.table("Start-up", "Each is a new process, from its start to its end."):
        for row, arguments in programs.items():
            run.measure(row, "", time_program, arguments, run.folder)
        run.measure("`nordrain serve`, until it is ready", "", _until_ready, run)


def _until_ready(run: Run) -> Figures:
    start_s = time.perf_counter()
    with serving(run.folder) as server:
        server.get("/readyz")
        return {"ms": 1000 * (time.perf_counter() - start_s), "MB": peak_mb(server.pid)}
