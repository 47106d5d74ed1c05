"""gridpp, PyKrige and GSTools. Each is handed its projected places and its covariance ready-made.

Each is imported where it is used, so that no other's memory counts towards its peak.
"""

import multiprocessing
import statistics
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.speed.measuring import CORES, Figures, elapsed_ms, median_ms, peak_mb

NEIGHBOURS = 20
GRIDPP_CELLS_IN = 10
GSTOOLS_MEMBERS_EACH = 2


class Job(NamedTuple):
    gauges_km: np.ndarray
    roots: np.ndarray
    """The square roots of the amounts."""
    range_km: float
    places_km: np.ndarray


def gridpp_interpolation(job: Job) -> Figures:
    """Timed on every tenth cell, and scaled."""
    import gridpp

    gridpp.set_omp_threads(CORES)

    def points(xy_km: np.ndarray) -> gridpp.Points:
        zeros = np.zeros(len(xy_km))
        return gridpp.Points(*(xy_km.T[::-1] * 1000), zeros, zeros, gridpp.Cartesian)

    cells, gauges = points(job.places_km[::GRIDPP_CELLS_IN]), points(job.gauges_km)
    ones, mean = np.ones(gauges.size()), job.roots.mean()
    given = (cells, np.full(cells.size(), mean), gauges, job.roots, 0.1 * ones, mean * ones)
    structure = gridpp.BarnesStructure(job.range_km * 1000)
    share_ms = elapsed_ms(gridpp.optimal_interpolation, *given, structure, NEIGHBOURS)
    return {"ms": share_ms * GRIDPP_CELLS_IN}


def pykrige_alone(job: Job, budget_s: float) -> Figures:
    from pykrige import OrdinaryKriging

    with threadpool_limits(1):  # threads only slow its small solves
        return {"ms": median_ms(partial(_krige, OrdinaryKriging), lambda: job, budget_s)}


def pykrige_split(job: Job) -> Figures:
    """Its loop uses one core, so each core gets a process and a share of the places."""
    shares = [job._replace(places_km=share) for share in np.array_split(job.places_km, CORES)]
    return _on_every_core(partial(pykrige_alone, budget_s=0), shares)


def gstools_fields(job: Job, members: int) -> Figures:
    """Each core draws its share of the members. Those after the second are taken to cost as it."""
    return _on_every_core(partial(_condition, members=members / CORES), [job] * CORES)


def _krige(kriging: Any, job: Job) -> None:
    variogram = {"sill": 2, "range": 3 * job.range_km, "nugget": 0.1}
    fitted = kriging(*job.gauges_km.T, job.roots, "exponential", variogram)
    fitted.execute("points", *job.places_km.T, backend="C", n_closest_points=NEIGHBOURS)


def _condition(job: Job, members: float) -> Figures:
    import gstools

    gstools.config.NUM_THREADS = 1
    model = gstools.Exponential(dim=2, var=1.9, len_scale=job.range_km, nugget=0.1)
    with threadpool_limits(1):
        fields = gstools.CondSRF(gstools.krige.Ordinary(model, job.gauges_km.T, job.roots))
        fields.set_pos(job.places_km.T)
        # Only the first member pays for the kriging.
        first_ms, *later_ms = (
            elapsed_ms(partial(fields, seed=seed)) for seed in range(GSTOOLS_MEMBERS_EACH)
        )
    return {"ms": first_ms + (members - 1) * statistics.mean(later_ms)}


def _on_every_core(work: Callable[[Job], Figures], jobs: Iterable[Job]) -> Figures:
    """The slowest process's time, without its start or the passing of data, and the peaks' sum."""
    with ProcessPoolExecutor(CORES, multiprocessing.get_context("fork")) as pool:
        times_ms, peaks_mb = zip(*pool.map(partial(_time_and_peak, work), jobs), strict=True)
    return {"ms": max(times_ms), "MB": sum(peaks_mb)}


def _time_and_peak(work: Callable[[Job], Figures], job: Job) -> tuple[float, float]:
    return work(job)["ms"], peak_mb()
