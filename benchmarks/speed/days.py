"""The worker's stored days: making and reading them, their tiles, and replies a second."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import pandas as pd
import xarray as xr

from benchmarks.speed.doors import COMMAND, HTTP, PYTHON, as_text, time_command
from benchmarks.speed.inputs import BOX, make_gauges
from benchmarks.speed.load import CONNECTIONS, hammer
from benchmarks.speed.measuring import Figures, apart, elapsed_ms, median_ms
from benchmarks.speed.run import Run
from ingest.archive import analysis_days
from ingest.archive.days import read_day, read_series
from nordrain import Downscaler
from nordrain.formats import FORMATS
from nordrain.providers.days import DAY
from nordrain.stored.tiles import Layer, Tile, draw_tile
from standins.stored_days import store

DATE = dt.date(2025, 12, 3)
SERIES_DAYS = (30, 300)
TILES = {"A tile at zoom 5": Tile(5, 17, 8), "A tile at zoom 9": Tile(9, 276, 146)}
ROUNDS = 3


@dataclass(frozen=True)
class Get:
    name: str
    """The last part of the path, and the name of the command."""
    format: str
    options: dict[str, Any]


def stored_days(run: Run) -> None:
    gets = {
        "A stored point": Get("point", "json", _place(run.random())),
        "Stored 300 km, JSON": Get("grid", "json", _box(run, bbox=BOX)),
        "Stored Nordic grid, NetCDF": Get("grid", "netcdf", _box(run)),
    }
    for days in SERIES_DAYS:
        span = {"start": DATE - (run.count(days) - 1) * DAY, "end": DATE}
        gets[f"A series of {days} days"] = Get("series", "json", _place(run.random()) | span)
    caption = (
        "A Nordic day from 1,500 gauges, with a new threshold in each call. Python and the server"
        " have the day\nin memory, but read a series from disk. Its days are links to one file."
    )
    with run.table("Stored days", caption):
        run.measure("Mapping, checking and storing a day", PYTHON, _stored, run)
        run.measure("Loading a day", PYTHON, apart, _load, run.folder, run.budget_s())
        for row, get in gets.items():
            given = (run.folder, get, run.random(), run.budget_s())
            run.measure(row, PYTHON, apart, _in_python, *given)
            path = f"/v1/days/{get.name}" if get.name == "series" else f"/v1/days/{DATE}/{get.name}"
            run.measure(row, HTTP, _over_http, run, path, get.options | {"f": get.format})
            if get.name != "point":
                options = get.options | _threshold(run.random())
                options["output"] = f"stored{FORMATS[get.format].suffixes[0]}"
                run.measure(row, COMMAND, time_command, f"days {get.name}", options, run.folder)


def tiles(run: Run) -> None:
    _stored(run)
    with run.table("Tiles", "The chance of passing a threshold, which is new in each call."):
        for row, tile in TILES.items():
            run.measure(row, PYTHON, apart, _draw, run.folder, tile, run.random(), run.budget_s())
            run.measure(row, HTTP, _over_http, run, _tile_path("exceedance", tile), {})


def throughput(run: Run) -> None:
    _stored(run)
    places = (httpx.QueryParams(_place(run.random())) for _ in range(1000))
    paths = {
        "/healthz": ["/healthz"],
        "Stored points": [f"/v1/days/{DATE}/point?{place}" for place in places],
        "Cached tiles": [_tile_path("mean_mm", tile) for tile in TILES.values()],
    }

    def rate(paths: list[str]) -> Figures:
        for path in paths[: len(TILES)]:  # loads the day, and fills the cache
            run.server.get(path)
        rounds = [hammer(run.server.base_url, paths, run.budget_s() + 0.2) for _ in range(ROUNDS)]
        return pd.DataFrame(rounds).median().to_dict()

    caption = (
        f"One server process with its access log on, and {CONNECTIONS} connections on loopback."
        "\nA client under 100% of a core is not the limit."
    )
    with run.table("Throughput", caption):
        for row in paths:
            run.measure(row, "", rate, paths[row])


@cache
def _stored(run: Run) -> Figures:
    """Store the days once, for whichever group comes first."""
    gauges = make_gauges(run.count(1500), run.random())
    figures = apart(_store, run.folder, gauges, run.resolution_km())
    maps = analysis_days(run.folder)
    for back in range(1, max(SERIES_DAYS)):
        maps.path(DATE - back * DAY).parent.mkdir(exist_ok=True)
        maps.path(DATE - back * DAY).hardlink_to(maps.path(DATE))
    return figures


def _store(folder: Path, gauges: pd.DataFrame, resolution_km: int) -> Figures:
    gauges = gauges.assign(id=gauges.index.astype(str), elevation_m=100)
    region = {"analysis_bbox": "nordic", "analysis_resolution_km": resolution_km}
    work = partial(store, folder, Downscaler.load(device="cpu"), DATE, final=True, **region)
    return {"ms": elapsed_ms(work, gauges)}


def _load(folder: Path, budget_s: float) -> Figures:
    return {"ms": median_ms(partial(read_day, analysis_days(folder)), lambda: DATE, budget_s)}


def _in_python(folder: Path, get: Get, random: np.random.Generator, budget_s: float) -> Figures:
    read: Callable[..., xr.Dataset]
    if get.name == "series":
        read = partial(read_series, analysis_days(folder), **get.options)
    elif get.name == "grid":
        read = partial(read_day(analysis_days(folder), DATE).grid, **get.options)
    else:
        read = partial(read_day(analysis_days(folder), DATE).points, pd.DataFrame([get.options]))
    write, fresh = FORMATS[get.format].write, partial(_threshold, random)
    return {"ms": median_ms(lambda choices: write(read(**choices)), fresh, budget_s)}


def _draw(folder: Path, tile: Tile, random: np.random.Generator, budget_s: float) -> Figures:
    draw = partial(draw_tile, read_day(analysis_days(folder), DATE), tile=tile)
    return {"ms": median_ms(draw, lambda: Layer.of("exceedance", **_threshold(random)), budget_s)}


def _over_http(run: Run, path: str, options: dict[str, Any]) -> Figures:
    def request() -> httpx.Request:
        query = as_text(options | _threshold(run.random()))
        return run.server.build_request("GET", path, params=query)

    return run.server.time(request, run.budget_s())


def _box(run: Run, **bbox: object) -> dict[str, Any]:
    return bbox | {"resolution_km": run.resolution_km()}


def _place(random: np.random.Generator) -> dict[str, float]:
    """Inland, where every place has a value."""
    return {"lat": round(random.uniform(59.8, 61), 4), "lon": round(random.uniform(13, 16), 4)}


def _threshold(random: np.random.Generator) -> dict[str, list[float]]:
    return {"thresholds_mm": [random.uniform(5, 10)]}


def _tile_path(layer: str, tile: Tile) -> str:
    return f"/v1/tiles/{DATE}/{layer}/{tile.z}/{tile.x}/{tile.y}.png"
