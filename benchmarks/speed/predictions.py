"""Grids, points, members, areas and the check, with the peers that do the same."""

from dataclasses import replace

import numpy as np
from scipy import stats

from benchmarks.speed import peers
from benchmarks.speed.calls import Call, measure_call
from benchmarks.speed.doors import PYTHON
from benchmarks.speed.inputs import BOX, RANGE_KM, cells_km, places_km, rain_mm
from benchmarks.speed.measuring import Figures, apart, bare
from benchmarks.speed.run import Run
from nordrain import Downscaler
from nordrain.fields import PARAMETERS
from nordrain.formats import formats_for
from nordrain.geography.grid import Extent

QUANTILES, THRESHOLDS_MM = [0.05, 0.25, 0.5, 0.75, 0.95], [1, 10, 30]
AREA_LEVELS = {"quantiles": [0.05, 0.5, 0.95], "thresholds_mm": [1, 10]}
TEXT_RESOLUTION_KM = 4
"""To which the service coarsens the Nordic grid for a text format."""
SQUARES = {
    "100,000": Extent(4400, 3900, 4800, 4150),
    "1,000,000": Extent(4200, 3900, 5450, 4700),
}

MAIN_JOB = Call("grid", 1500, None, {"bbox": "nordic", "fields": PARAMETERS}, budget_s=5)
TEN_POINTS = Call("points", 500, places=10, budget_s=1)
WITH_LEVELS = MAIN_JOB.options | {
    "fields": [*PARAMETERS, "quantiles_mm", "exceedance"],
    "quantiles": QUANTILES,
    "thresholds_mm": THRESHOLDS_MM,
}


def grid(run: Run) -> None:
    as_netcdf = replace(MAIN_JOB, format="netcdf")
    calls = {
        "Nordic grid": MAIN_JOB,
        "Nordic grid, 8 levels": replace(MAIN_JOB, options=WITH_LEVELS),
        "Nordic grid, 15,000 gauges": replace(MAIN_JOB, gauges=15_000, budget_s=2),
        "Nordic NetCDF": as_netcdf,
        "Nordic NetCDF, 8 levels": replace(as_netcdf, options=WITH_LEVELS),
    }
    for cells, bbox in SQUARES.items():
        options = MAIN_JOB.options | {"bbox": bbox, "mask": False}
        calls[f"{cells} cells, unmasked"] = Call("grid", 1500, None, options)
    caption = (
        f"1,500 gauges to the three parameters in the {len(cells_km('nordic', 1)):,} unmasked cells"
        " of NGCD's 1 km grid.\nThe 8 levels are five quantiles and three thresholds. A row without"
        f" a format ends at the dataset.\nThe peers use {peers.NEIGHBOURS} neighbours in the same"
        " cells. gridpp is timed, and its memory taken, on a tenth of\nthem, and its time scaled."
        " Where a peer has several processes, MB is their sum."
    )
    with run.table("The whole Nordic grid", caption):
        for row, call in calls.items():
            measure_call(run, row, call)
        job = _peers_job(run, MAIN_JOB)
        run.measure("PyKrige, a process a core", PYTHON, bare, peers.pykrige_split, job)
        run.measure("PyKrige, one process", PYTHON, bare, peers.pykrige_alone, job, 0)
        run.measure("gridpp, a thread a core", PYTHON, bare, peers.gridpp_interpolation, job)

    caption = (
        "The worst error against SciPy in float64, on the Nordic grid at 10 km, as a share of what"
        " is allowed:\nthe larger of 0.1% and 0.005 mm for a quantile, and 0.001 for a probability."
    )
    with run.table("The levels' error", caption):
        call = Call("grid", 1500, options=WITH_LEVELS | {"resolution_km": 10}).scaled(run)
        run.measure("Error of the 8 levels", "", apart, _level_errors, call, run.random())


def formats(run: Run) -> None:
    caption = (
        "All the plain fields, from 100 gauges on 300 x 300 km and from 1,500 on the Nordic grid."
        f"\nCells are 1 km, but {TEXT_RESOLUTION_KM} km for the Nordic grid as text."
    )
    with run.table("Grids in each format", caption):
        for name in formats_for("grid"):
            small = Call("grid", 100, name, {"bbox": BOX}, region=BOX)
            # A small command is nearly all start-up, which one format shows as well as seven.
            measure_call(run, f"300 km, {name}", small, command=name == "json")
        for name, format in formats_for("grid").items():
            resolution_km = TEXT_RESOLUTION_KM if format.is_text else 1
            options = {"bbox": "nordic", "resolution_km": resolution_km}
            measure_call(run, f"Nordic, {name}", Call("grid", 1500, name, options))


def points(run: Run) -> None:
    caption = (
        "As JSON. There are 500 gauges for 10 points and 1,500 for 10,000. Gauges and points are"
        " spread over\nthe Nordic grid, unless the row says otherwise. PyKrige fits and predicts"
        " in one process."
    )
    with run.table("Points", caption):
        for row, call in {
            "10 points": TEN_POINTS,
            "10 points, all within 300 km": replace(TEN_POINTS, region=BOX),
            "10,000 points": Call("points", 1500, places=10_000),
        }.items():
            measure_call(run, row, call)
            job, budget_s = _peers_job(run, call), run.budget_s(call.budget_s)
            run.measure(row, "PyKrige", bare, peers.pykrige_alone, job, budget_s)


def members(run: Run) -> None:
    caption = (
        f"100 gauges on 300 x 300 km, which is {len(cells_km(BOX, 1)):,} cells. GSTools has no"
        " neighbour search, and uses all the\ngauges. It has a process a core, each timed on"
        f" {peers.GSTOOLS_MEMBERS_EACH} members and scaled to its share of the 50."
    )
    options = {"bbox": BOX, "fields": ["members_mm"], "members": 50}
    call = Call("grid", 100, "netcdf", options, region=BOX)
    with run.table("Members", caption):
        measure_call(run, "50 members", replace(call, format=None, budget_s=1))
        measure_call(run, "50 members, NetCDF", call)
        measure_call(run, "500 members, NetCDF", replace(call, options=options | {"members": 500}))
        job = _peers_job(run, call)
        run.measure("GSTools, 50 conditioned fields", PYTHON, bare, peers.gstools_fields, job, 50)


def areas(run: Run) -> None:
    caption = (
        "1,500 gauges to catchments of 100 to 3,000 km² with 1,000 vertices each, read anew from"
        " GeoJSON.\nThe answer is JSON, with 100 members, three quantiles and two thresholds."
    )
    with run.table("Areas", caption):
        for count in (30, 300):
            measure_call(run, f"{count} areas", Call("areas", 1500, "json", AREA_LEVELS, count))


def check(run: Run) -> None:
    with run.table("The gauge check", "Gauges spread over the Nordic grid, answered as JSON."):
        for count in (500, 5000):
            measure_call(run, f"Checking {count:,} gauges", Call("check", count))


def _peers_job(run: Run, call: Call) -> peers.Job:
    call, random = call.scaled(run), run.random()
    gauges_km = places_km(call.gauges, random, call.region)
    if call.kind == "grid":
        targets_km = cells_km(call.options["bbox"], call.options["resolution_km"])
    else:
        targets_km = places_km(call.places, random, call.region)
    return peers.Job(gauges_km, np.sqrt(rain_mm(gauges_km, random)), RANGE_KM, targets_km)


def _level_errors(call: Call, random: np.random.Generator) -> Figures:
    answer = Downscaler.load(device="cpu").grid(*call.tables(random).values(), **call.options)
    kept = answer.wet_probability.notnull().values
    wet, shape, scale_mm, quantiles_mm, exceedance = (
        answer[name].values[..., kept].astype(float) for name in call.options["fields"]
    )
    amount = stats.gamma(shape, scale=scale_mm)
    exact_mm = amount.isf(((1 - np.c_[QUANTILES]) / wet).clip(max=1))
    return {
        "Quantiles": (abs(quantiles_mm - exact_mm) / (0.001 * exact_mm).clip(0.005)).max(),
        "Exceedance": abs(exceedance - wet * amount.sf(np.c_[THRESHOLDS_MM])).max() / 0.001,
    }
