"""Map gauges to the whole Nordic grid at 1 km, beside gridpp and PyKrige, in one run.

    make install-benchmark && .venv/bin/python benchmarks/nordic_grid.py [--gauges 1500]

Each contender runs in a process of its own, on the same simulated gauges and the same cells.
nordrain's time runs from a DataFrame to a Dataset, and so includes validation, the projection,
the mask and terrain. The peers are handed their cells and covariances ready-made.
"""

import argparse
import multiprocessing
import os
import resource
import secrets
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from nordrain.geography import land
from nordrain.geography.grid import NORDIC_EXTENT_KM, Grid
from nordrain.geography.projection import project_km, unproject

NEIGHBOURS = 20
RANGE_KM = 100
CORES = len(os.sched_getaffinity(0))
PARAMETERS = ["wet_probability", "gamma_shape", "gamma_scale_mm"]


def cells_km() -> np.ndarray:
    grid = Grid(NORDIC_EXTENT_KM)
    return np.stack(np.meshgrid(grid.x_km, grid.y_km), -1)[land.near_land(grid.x_km, grid.y_km)]


def make_gauges(count: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    xy_km = random.choice(cells_km(), count, replace=False) + random.uniform(-0.4, 0.4, (count, 2))
    waves = xy_km @ random.normal(0, 1 / RANGE_KM, (2, 50)) + random.uniform(0, 2 * np.pi, 50)
    root = 0.5 + 0.3 * np.cos(waves).sum(1) + random.normal(0, 0.3, count)
    lat, lon = unproject(xy_km)
    return pd.DataFrame({"lat": lat, "lon": lon, "precipitation_mm": (root.clip(0) ** 2).round(1)})


def time_nordrain(gauges: pd.DataFrame) -> float:
    from nordrain import Downscaler

    downscaler = Downscaler.load(device="cpu")
    return median_seconds(lambda: downscaler.grid(gauges, bbox="nordic", fields=PARAMETERS), 7)


def time_gridpp(gauges: pd.DataFrame) -> float:
    import gridpp

    gridpp.set_omp_threads(CORES)

    def points(xy_km: np.ndarray) -> "gridpp.Points":
        zeros = np.zeros(len(xy_km))
        return gridpp.Points(*(xy_km.T[::-1] * 1000), zeros, zeros, gridpp.Cartesian)

    cells, stations = points(cells_km()), points(project_km(gauges.lat, gauges.lon))
    root, structure = np.sqrt(gauges.precipitation_mm), gridpp.BarnesStructure(RANGE_KM * 1000)
    ones = np.ones(len(gauges))
    first_guess = np.full(cells.size(), root.mean())
    arguments = (cells, first_guess, stations, root, 0.1 * ones, root.mean() * ones, structure)
    return median_seconds(lambda: gridpp.optimal_interpolation(*arguments, NEIGHBOURS), 1)


def krige(gauges: pd.DataFrame, xy_km: np.ndarray) -> np.ndarray:
    from pykrige import OrdinaryKriging
    from threadpoolctl import threadpool_limits

    variogram = {"sill": 2, "range": 3 * RANGE_KM, "nugget": 0.1}
    with threadpool_limits(1):
        kriging = OrdinaryKriging(
            *project_km(gauges.lat, gauges.lon).T,
            np.sqrt(gauges.precipitation_mm),
            "exponential",
            variogram,
        )
        return np.array(
            kriging.execute("points", *xy_km.T, backend="C", n_closest_points=NEIGHBOURS)
        )


def time_pykrige(gauges: pd.DataFrame) -> float:
    # Its loop is single-threaded, so each core gets a share of the cells.
    shares = np.array_split(cells_km(), CORES)
    with ProcessPoolExecutor(CORES) as pool:
        return median_seconds(lambda: list(pool.map(krige, [gauges] * CORES, shares)), 3)


def time_pykrige_alone(gauges: pd.DataFrame) -> float:
    xy_km = cells_km()
    return median_seconds(lambda: krige(gauges, xy_km), 1)


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def measure(contender: Callable[[pd.DataFrame], float], gauges: pd.DataFrame) -> tuple[float, int]:
    seconds = contender(gauges)
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return seconds, max(resource.getrusage(who).ru_maxrss for who in whose) // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--gauges", type=int, default=1500)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    arguments = parser.parse_args()
    gauges = make_gauges(arguments.gauges, arguments.seed)
    cpu = Path("/proc/cpuinfo").read_text().split("model name")[-1].splitlines()[0].strip("\t :")
    print(f"{len(gauges):,} gauges (seed {arguments.seed}) to {len(cells_km()):,} cells")
    print(f"{CORES} cores of {cpu}\n{'':26}{'seconds':>9}{'peak MB':>9}{'ratio':>7}")

    contenders = {
        "nordrain": time_nordrain,
        "PyKrige, a process a core": time_pykrige,
        "PyKrige, one process": time_pykrige_alone,
        "gridpp": time_gridpp,
    }
    seconds = {}
    for name, contender in contenders.items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            seconds[name], peak_mb = process.submit(measure, contender, gauges).result()
        print(f"{name:26}{seconds[name]:9.3f}{peak_mb:9}{seconds[name] / seconds['nordrain']:7.1f}")


if __name__ == "__main__":
    main()
