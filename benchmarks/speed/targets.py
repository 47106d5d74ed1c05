"""The targets, each judged from the figures of the same run."""

import math
import operator
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.speed.doors import COMMAND, HTTP, PYTHON
from benchmarks.speed.run import Run, print_table, written

AT_LEAST, AT_MOST = "at least", "at most"
HOLDS = {AT_LEAST: operator.ge, AT_MOST: operator.le}
FLAT = 1.2
TEN_TIMES = {
    "gauges, on the Nordic grid": ("Nordic grid", "Nordic grid, 15,000 gauges"),
    "gauges, in a check": ("Checking 500 gauges", "Checking 5,000 gauges"),
    "cells": ("100,000 cells, unmasked", "1,000,000 cells, unmasked"),
    "members": ("50 members, NetCDF", "500 members, NetCDF"),
    "polygons": ("30 areas", "300 areas"),
    "days, in a stored series": ("A series of 30 days", "A series of 300 days"),
}
STREAMED = {
    "days, of hindcast maps": ("Nordic maps, 2 days", "Nordic maps, 20 days"),
    "days, of hindcast catchments": ("30 catchments, 2 days", "30 catchments, 20 days"),
}


class Target(NamedTuple):
    work: str
    ratio: float
    """NaN if a figure behind it is lacking."""
    sense: str
    bound: float

    def cells(self) -> list[str]:
        goal = f"{self.sense} {written(self.bound)}"
        if math.isnan(self.ratio):
            return [self.work, goal, "", "not measured"]
        met = HOLDS[self.sense](self.ratio, self.bound)
        return [self.work, goal, written(self.ratio), "met" if met else "**missed**"]


def report(run: Run) -> None:
    caption = "A ratio for ten times the work is the worst of the interfaces that were timed."
    lines = [target.cells() for target in _targets(run)]
    print_table("Targets", caption, ["Ratio", "Target", "Measured", ""], lines)


def _targets(run: Run) -> Iterator[Target]:
    def of(row: str, column: str = f"{PYTHON} ms") -> float:
        return run.figures.get(row, {}).get(column, math.nan)

    def growth(small: str, large: str, unit: str) -> float:
        doors = [
            door for door in (PYTHON, HTTP, COMMAND) if f"{door} ms" in run.figures.get(large, {})
        ]
        ratios = [of(large, f"{door} {unit}") / of(small, f"{door} {unit}") for door in doors]
        return np.max(ratios or math.nan)

    http, gridpp = f"{HTTP} ms", of("gridpp, a thread a core")
    alone = np.min([gridpp, of("PyKrige, one process")])
    fastest = np.min([alone, of("PyKrige, a process a core")])
    for peer, peer_ms in (("on every core", fastest), ("in one process", alone)):
        work = f"Nordic grid: the faster peer {peer}, over nordrain"
        yield Target(f"{work} in process", peer_ms / of("Nordic grid"), AT_LEAST, 30)
        yield Target(f"{work} by HTTP", peer_ms / of("Nordic NetCDF", http), AT_LEAST, 10)

    for door, row, column in (
        ("in process", "Nordic grid", f"{PYTHON} ms"),
        ("by HTTP", "Nordic NetCDF", http),
    ):
        ratio = of(f"{row}, 8 levels", column) / of(row, column)
        yield Target(f"With the 8 levels over without, {door}", ratio, AT_MOST, 2)
    error = np.max([of("Error of the 8 levels", kind) for kind in ("Quantiles", "Exceedance")])
    yield Target("Their error over what is allowed", error, AT_MOST, 1)

    ratio = of("GSTools, 50 conditioned fields") / of("50 members")
    yield Target("50 members: GSTools over nordrain", ratio, AT_LEAST, 50)
    for row in ("10 points", "10 points, all within 300 km"):
        ratio = of(row, http) / of(row, "PyKrige ms")
        yield Target(f"{row}: HTTP over PyKrige in process", ratio, AT_MOST, 2)
    for row in ("Stored points", "Cached tiles"):
        ratio = of(row, "Replies a second") / of("/healthz", "Replies a second")
        yield Target(f"{row}: throughput over that of `/healthz`", ratio, AT_LEAST, 1 / 3)

    for what, rows in (TEN_TIMES | STREAMED).items():
        yield Target(f"Ten times the {what}: time", growth(*rows, "ms"), AT_MOST, 12)
    for what, rows in STREAMED.items():
        yield Target(f"Ten times the {what}: memory", growth(*rows, "MB"), AT_MOST, FLAT)
