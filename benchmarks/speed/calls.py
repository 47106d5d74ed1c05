"""One prediction, made in Python, over HTTP and on the command line."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import httpx
import numpy as np
import orjson
import pandas as pd

from benchmarks.speed.doors import COMMAND, HTTP, PYTHON, time_command
from benchmarks.speed.inputs import make_catchments, make_gauges, make_points
from benchmarks.speed.measuring import Figures, apart, median_ms
from benchmarks.speed.run import Run
from nordrain import Downscaler
from nordrain.formats import FORMATS
from nordrain.geography.grid import Bbox

Tables = dict[str, Any]


@dataclass(frozen=True)
class Call:
    kind: Literal["grid", "points", "areas", "check"]
    gauges: int
    format: str | None = "json"
    """With None, the answer stays a dataset, and so is for Python alone."""
    options: dict[str, Any] = field(default_factory=dict)
    places: int = 0
    """How many points or areas."""
    region: Bbox = "nordic"
    """Where the gauges and points lie."""
    budget_s: float = 0.3

    def scaled(self, run: Run) -> "Call":
        options = dict(self.options)
        if self.kind == "grid":
            options["resolution_km"] = run.resolution_km(options.get("resolution_km", 1))
        if "members" in options:
            options["members"] = run.count(options["members"])
        counts = {"gauges": run.count(self.gauges), "places": run.count(self.places)}
        return replace(self, options=options, budget_s=run.budget_s(self.budget_s), **counts)

    def tables(self, random: np.random.Generator) -> Tables:
        """New input, by the names that the API gives it."""
        tables: Tables = {"observations": make_gauges(self.gauges, random, self.region)}
        if self.kind == "points":
            tables["points"] = make_points(self.places, random, self.region)
        if self.kind == "areas":
            tables["areas"] = make_catchments(self.places, random)
        return tables


def measure_call(run: Run, row: str, call: Call, *, command: bool = True) -> None:
    call = call.scaled(run)
    run.measure(row, PYTHON, apart, _in_python, call, run.random())
    if call.format:
        run.measure(row, HTTP, _over_http, run, call)
    if call.format and command:
        run.measure(row, COMMAND, _on_command_line, run, call)


def _in_python(call: Call, random: np.random.Generator) -> Figures:
    predict = getattr(Downscaler.load(device="cpu"), call.kind)

    def answer(tables: Tables) -> None:
        dataset = predict(*tables.values(), **call.options)
        if call.format:
            FORMATS[call.format].write(dataset)

    return {"ms": median_ms(answer, partial(call.tables, random), call.budget_s)}


def _over_http(run: Run, call: Call) -> Figures:
    def request() -> httpx.Request:
        document = call.tables(run.random()) | call.options
        return run.server.build_request(
            "POST",
            f"/v1/{call.kind}?f={call.format}",
            content=orjson.dumps(document, lambda table: table.to_dict("records")),
            headers={"Content-Type": "application/json"},
        )

    return run.server.time(request, call.budget_s)


def _on_command_line(run: Run, call: Call) -> Figures:
    files = {}
    for name, table in call.tables(run.random()).items():
        if isinstance(table, pd.DataFrame):
            files[name] = f"{name}.csv"
            table.to_csv(run.folder / files[name], index=False)
        else:
            files[name] = f"{name}.geojson"
            (run.folder / files[name]).write_bytes(orjson.dumps(table))
    words = f"{'check' if call.kind == 'check' else 'predict'} {files.pop('observations')}"
    output = {"output": f"answer{FORMATS[call.format].suffixes[0]}"}
    return time_command(words, files | call.options | output, run.folder)
