"""Keep a server overloaded by 64 mixed clients, and report its memory, statuses and health checks.

    .venv/bin/python -m benchmarks.soak --minutes 10

The server runs on loopback with the default settings and one stored Nordic day. No client pauses
unless a 503 tells it to, and most requests are new to the cache. Exits with 1 on an unexpected
status or a broken connection, and prints the server's warnings and errors.
"""

import argparse
import asyncio
import datetime as dt
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import pandas as pd
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.speed.doors import NORDRAIN, started
from benchmarks.speed.inputs import BOX, make_gauges
from ingest.readings import Delivery, gauge_days
from nordrain.fields import PARAMETERS
from nordrain.providers.positions import Position
from nordrain.providers.reading import Reading
from service.models import Models
from service.settings import Settings
from service.worker.analysis import Analysis
from service.worker.schedule import Run

DATE = dt.date(2025, 12, 3)
GAUGES = make_gauges(500, seed=0)
GAUGE_FILE = GAUGES.to_csv(index=False).encode()
IN_BOX = "bbox=" + ",".join(map(str, BOX))
NORDIC = f"bbox=nordic&f=netcdf&fields={','.join(PARAMETERS)}"
AREA = '{"type":"Polygon","coordinates":[[[14,60],[14.5,60],[14.5,60.3],[14,60]]]}'
PATIENCE_S = 600

Call = dict[str, Any]


def post(path: str, **body: Any) -> Call:
    url = f"/v1/{path}&seed={random.randrange(2**31)}"
    return {"method": "POST", "url": url} | (body or {"content": GAUGE_FILE})


def get(path: str) -> Call:
    return {"method": "GET", "url": f"/v1/{path}"}


def place() -> str:
    return f"lat={random.uniform(59.5, 61):.3f}&lon={random.uniform(13, 16):.3f}"


def tile() -> str:
    return f"9/{random.randrange(265, 285)}/{random.randrange(130, 155)}.png"


@dataclass(frozen=True)
class Kind:
    clients: int
    call: Callable[[], Call]
    expected: tuple[object, ...] = (200, 503)
    patience_s: float = PATIENCE_S


KINDS = {
    "point": Kind(12, lambda: post(f"points?{place()}")),
    "stored point": Kind(10, lambda: get(f"days/latest/point?{place()}"), (200, 422, 503)),
    "tile": Kind(12, lambda: get(f"tiles/latest/mean_mm/{tile()}")),
    "JSON grid": Kind(6, lambda: post(f"grid?{IN_BOX}")),
    "picture": Kind(2, lambda: post(f"grid?{IN_BOX}&f=png")),
    "members": Kind(3, lambda: post(f"grid?{IN_BOX}&f=netcdf&members=20")),
    "Nordic grid": Kind(4, lambda: post(f"grid?{NORDIC}")),
    "area": Kind(4, lambda: post("areas?quantiles=0.5", files={"file": GAUGE_FILE, "areas": AREA})),
    "check": Kind(2, lambda: post("check?f=csv")),
    "bad row": Kind(3, lambda: post("grid?", content=GAUGE_FILE + b"x,y\n"), (422, 503)),
    "too large": Kind(2, lambda: post("grid?bbox=nordic&members=999"), (413, 503)),
    "hangs up": Kind(4, lambda: post("grid?bbox=nordic&f=netcdf&members=20"), ("hung up", 503), 2),
}
HEALTH = Kind(1, lambda: {"method": "GET", "url": "/healthz"}, (200,))


def store_a_day(settings: Settings) -> None:
    readings = [
        Reading(str(row.Index), DATE, row.precipitation_mm, Position(row.lat, row.lon, None))
        for row in GAUGES.itertuples()
    ]
    now, models = dt.datetime.now(dt.UTC), Models.load(settings)
    gauge_days(settings.data_dir).update(DATE, {"smhi": Delivery(readings)}, now)
    Analysis(settings, models).update(DATE, True, models.get(), Run("", now, {}, lambda: None))


class Soak:
    def __init__(self, url: str, minutes: float) -> None:
        self.url, self.started_s, self.length_s = url, time.monotonic(), 60 * minutes
        self.replies: list[dict[str, Any]] = []
        self.memory: list[dict[str, float]] = []

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self.started_s

    async def run(self) -> None:
        clients = [self.call(name, k) for name, k in KINDS.items() for _ in range(k.clients)]
        await asyncio.gather(*clients, self.call("health", HEALTH, pause_s=0.2), self.watch())

    async def call(self, name: str, kind: Kind, pause_s: float = 0) -> None:
        async with self._client(kind.patience_s) as client:
            while (began_s := self.elapsed_s) < self.length_s:
                status, wait_s = await self._send(client, kind.call())
                row = {"kind": name, "status": status, "ms": 1000 * (self.elapsed_s - began_s)}
                self.replies.append(row | {"expected": status in kind.expected})
                await asyncio.sleep(wait_s + pause_s)

    async def _send(self, client: httpx.AsyncClient, call: Call) -> tuple[object, float]:
        try:
            async with client.stream(**call) as reply:
                async for _ in reply.aiter_raw():
                    pass
        except httpx.TimeoutException:
            return "hung up", 0
        except httpx.TransportError as error:
            return type(error).__name__, 0
        return reply.status_code, float(reply.headers.get("retry-after", 0))

    async def watch(self) -> None:
        async with self._client(PATIENCE_S) as client:
            while self.elapsed_s < self.length_s:
                minute = (10 * self.elapsed_s // self.length_s + 1) * self.length_s / 600
                families = text_string_to_metric_families((await client.get("/metrics")).text)
                mb = {s.name: s.value / 1e6 for family in families for s in family.samples}
                all_mb, cache_mb = mb["process_resident_memory_bytes"], mb["nordrain_cache_bytes"]
                self.memory.append({"to minute": minute, "all": all_mb, "cache": cache_mb})
                await asyncio.sleep(0.5)

    def _client(self, patience_s: float) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            base_url=self.url, timeout=patience_s, verify=False, trust_env=False
        )

    def report(self) -> bool:
        """Print the tables, and return whether every status was expected."""
        replies, memory = pd.DataFrame(self.replies), pd.DataFrame(self.memory)
        served = replies[replies.status != 503].groupby("kind").ms
        # The cache fills for as long as its answers live, which would look like a leak.
        memory["without the cache"] = memory["all"] - memory["cache"]
        shown = {"all": ["min", "median", "max"], "cache": "median", "without the cache": "median"}
        tables = {
            "The server's memory, MB": memory.groupby("to minute").agg(shown),
            "Statuses": pd.crosstab(replies.kind, replies.status.astype(str)),
            "Milliseconds, without 503s": served.quantile([0.5, 0.99, 1]).unstack(),
        }
        for title, table in tables.items():
            print(title, table.round().astype(int).to_string(), "", sep="\n")
        return bool(replies.expected.all())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=10)
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NORDRAIN_DATA_DIR"] = folder
        store_a_day(Settings())
        with started([NORDRAIN, "serve", "--port=0"], Path(folder), data_dir=folder) as server:
            soak = Soak(server.url, minutes)
            asyncio.run(soak.run())
            for line in server.log.splitlines():
                if '"level": "info"' not in line:
                    print(line, file=sys.stderr)
    sys.exit(0 if soak.report() else 1)
