"""Computing the days on a Dask cluster. Its workers need nordrain, but none of the run's files."""

from __future__ import annotations

import copy
import pickle
import warnings
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING

import torch
import xarray as xr

from nordrain.devices import choose_device
from nordrain.downscaler import Downscaler
from nordrain.errors import NordrainError
from nordrain.hindcast.products import Product
from nordrain.hindcast.record import Day
from nordrain.hindcast.run import Answers, Compute, locally

if TYPE_CHECKING:
    from distributed import Client, Future

DAYS_AHEAD_PER_THREAD = 2
CONNECT_TIMEOUT_S = 10


@contextmanager
def on_cluster(scheduler: str) -> Iterator[Compute]:
    """Connect to a scheduler's address, and yield the `compute` for `hindcast`."""
    try:
        from distributed import Client
    except ImportError:
        raise NordrainError("A cluster needs Dask: pip install 'nordrain[cluster]'.") from None
    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError):
        raise NordrainError(
            f"No Dask scheduler answers at {scheduler}. Start one with `dask scheduler`, and give "
            "its address, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        yield partial(_compute, client)


def _compute(
    client: Client, downscaler: Downscaler, product: Product, days: Iterable[Day]
) -> Answers:
    from distributed import KilledWorker
    from distributed.client import FutureCancelledError

    # A task, which the scheduler can run again. Scattered data would die with its workers.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        parcel = client.submit(bytes, _packed(downscaler, product), pure=False)
    pending: deque[tuple[Day, Future]] = deque()

    def oldest() -> tuple[Day, xr.Dataset | None]:
        day, future = pending.popleft()
        return day, future.result()

    try:
        for day in days:
            pending.append((day, client.submit(_answer, parcel, day, pure=False)))
            while len(pending) > DAYS_AHEAD_PER_THREAD * sum(client.nthreads().values()):
                yield oldest()
        while pending:
            yield oldest()
    except (KilledWorker, FutureCancelledError, OSError) as error:
        raise NordrainError(
            f"The cluster failed ({type(error).__name__}). See its logs and its workers' memory, "
            "and run the same hindcast again to resume."
        ) from error


def _packed(downscaler: Downscaler, product: Product) -> bytes:
    """The model travels with the work, so no worker can use another."""
    cpu = torch.device("cpu")
    weights, terrain = copy.deepcopy(downscaler.weights), downscaler.terrain.to(cpu)
    portable = replace(downscaler, weights=weights, terrain=terrain, device=cpu)
    return zlib.compress(pickle.dumps((portable, product)), 1)


@lru_cache(1)
def _unpacked(parcel: bytes) -> tuple[Downscaler, Product]:
    downscaler, product = pickle.loads(zlib.decompress(parcel))
    device = choose_device()
    return replace(downscaler, terrain=downscaler.terrain.to(device), device=device), product


def _answer(parcel: bytes, day: Day) -> xr.Dataset | None:
    return next(locally(*_unpacked(parcel), [day]))[1]
