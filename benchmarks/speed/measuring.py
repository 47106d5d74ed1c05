"""Time and peak memory, and processes in which to take them."""

import multiprocessing
import os
import re
import signal
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

Figures = dict[str, float]
"""By unit, such as "ms" and "MB"."""

CORES = len(os.sched_getaffinity(0))
PATIENCE_S = 300
SLOW_MS = 3000
"""A first run this long stands as it is: warming up is then a small part of it."""
MAX_REPEATS = 40
PRELOADED = [
    "benchmarks.speed.__main__",
    "dask.array",  # if it is installed, xarray imports it for the first dataset
    "nordrain.formats.geotiff",
    "nordrain.formats.netcdf",
    "nordrain.formats.png",
    "nordrain.products.check",
]


def elapsed_ms(work: Callable[..., object], *given: object) -> float:
    start_s = time.perf_counter()
    work(*given)
    return 1000 * (time.perf_counter() - start_s)


def median_ms(work: Callable[[Any], object], fresh: Callable[[], object], budget_s: float) -> float:
    """Repeat `work` for `budget_s`, each time on what `fresh` returns, which is not timed."""
    first_ms, later_ms = elapsed_ms(work, fresh()), []
    if first_ms > max(SLOW_MS, 1000 * budget_s):
        return first_ms
    while sum(later_ms) < 1000 * budget_s and len(later_ms) < MAX_REPEATS:
        later_ms.append(elapsed_ms(work, fresh()))
    return statistics.median(later_ms or [first_ms])


def peak_mb(pid: int | str = "self") -> float:
    """0 once the process has ended. getrusage would not do: a child inherits its parent's peak."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return sum(int(kib) for kib in re.findall(r"VmHWM:\s+(\d+)", status)) * 1024 / 1e6


def forget_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def apart(work: Callable[..., Figures], *given: object) -> Figures:
    """Run in a new process, forked from one that has imported nordrain, and add its peak memory."""
    multiprocessing.set_forkserver_preload(PRELOADED)
    return _in_process("forkserver", work, given)


def bare(work: Callable[..., Figures], *given: object) -> Figures:
    """As `apart`, but with only the imports of the work's module, for what needs no torch."""
    return _in_process("spawn", work, given)


def _in_process(method: str, work: Callable[..., Figures], given: tuple[object, ...]) -> Figures:
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as process:
        return process.submit(_with_peak, work, given).result()


def _with_peak(work: Callable[..., Figures], given: tuple[object, ...]) -> Figures:
    signal.alarm(PATIENCE_S)  # ends a case that hangs
    figures = work(*given)
    return {"MB": peak_mb()} | figures
