"""The least time that a job could take on this machine, and where its time goes."""

import pkgutil
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.speed.calls import Call
from benchmarks.speed.measuring import Figures, apart, elapsed_ms
from benchmarks.speed.predictions import MAIN_JOB, TEN_POINTS
from benchmarks.speed.run import Run
from nordrain import Downscaler

JOBS = {"Grid": MAIN_JOB, "Ten points": TEN_POINTS}
STAGES = {
    "Validating and projecting the gauges": "nordrain.request.Request.of",
    "The mask and the cells": "nordrain.downscaler.GridTargets",
    "Terrain": "nordrain.geography.terrain.Terrain.height_m",
    "Encoder, but for the U-Net": "nordrain.neural_process.model.CorrConvNP.encode",
    "U-Net": "nordrain.neural_process.unet.UNet.forward",
    "Decoder, but for the near field": "nordrain.neural_process.model.CorrConvNP.decode",
    "Near field": "nordrain.neural_process.near_field.NearField.forward",
    "Laying out the answer": "nordrain.inference.layers.Layers.dataset",
}
REST, WHOLE = "The rest", "The whole job"
REPEATS = 5


def floor(run: Run) -> None:
    jobs = {name: apart(_profile, call.scaled(run), run.random()) for name, call in JOBS.items()}
    rates = apart(_rates, run.count(1024))
    caption = (
        "In process: 1,500 gauges to the Nordic grid, and 500 to 10 points spread over it. The"
        " operations are\nthose of the convolutions and matrix products, as torch's"
        " `FlopCounterMode` counts them."
    )
    with run.table("Where the time goes", caption):
        for stage in (*STAGES, REST, WHOLE):
            run.figures[stage] = {
                f"{name} {unit}": found[f"{stage} {unit}"]
                for name, found in jobs.items()
                for unit in ("ms", "GFLOP")
            }

    caption = (
        "The rate is the better of a large matrix product's and a convolution's, in float32. The"
        " bandwidth is\nthat of a large copy. The bytes are the weights, a height for each place,"
        " and the answer."
    )
    with run.table("The floor", caption):
        for name, found in jobs.items():
            for what, amount, rate in (
                ("operations, in GFLOP", found[f"{WHOLE} GFLOP"], rates["GFLOP/s"]),
                ("bytes, in GB", found["GB"], rates["GB/s"]),
            ):
                floor_ms = 1000 * amount / rate
                run.figures[f"{name}: {what}"] = {
                    "The job needs": amount,
                    "The machine does in a second": rate,
                    "Floor ms": floor_ms,
                    "The job's time over it": found[f"{WHOLE} ms"] / floor_ms,
                }


def _profile(call: Call, random: np.random.Generator) -> Figures:
    downscaler = Downscaler.load(device="cpu")
    job = partial(getattr(downscaler, call.kind), *call.tables(random).values(), **call.options)
    answer = job()
    runs = [_by_stage(job, time.perf_counter) for _ in range(REPEATS if call.budget_s else 1)]
    with FlopCounterMode(display=False) as counter:
        flops = pd.Series(_by_stage(job, counter.get_total_flops))
    weights = sum(tensor.nbytes for tensor in downscaler.weights.model.state_dict().values())
    heights = 4 * int(answer.wet_probability.count())
    return {
        **(1000 * pd.DataFrame(runs).median()).add_suffix(" ms"),
        **(flops / 1e9).add_suffix(" GFLOP"),
        "GB": (weights + heights + answer.nbytes) / 1e9,
    }


def _by_stage(job: Callable[[], object], clock: Callable[[], float]) -> Figures:
    """How far the clock goes in each stage, without the stages that it calls."""
    spent, entered = Counter(dict.fromkeys(STAGES, 0.0)), [REST]

    def charge() -> None:
        nonlocal last
        now = clock()
        spent[entered[-1]] += now - last
        last = now

    def watched(stage: str, function: Callable[..., object]) -> Callable[..., object]:
        def call(*given: object, **named: object) -> object:
            charge()
            entered.append(stage)
            result = function(*given, **named)
            charge()
            entered.pop()
            return result

        return call

    with ExitStack() as patches:
        for stage, name in STAGES.items():
            patches.enter_context(patch(name, watched(stage, pkgutil.resolve_name(name))))
        start = last = clock()
        job()
        charge()
    return {**spent, WHOLE: last - start}


def _rates(side: int) -> Figures:
    def best_ms(work: Callable[..., object], *given: object) -> float:
        return min(elapsed_ms(work, *given) for _ in range(REPEATS))

    matrix = torch.rand(2 * side, 2 * side)
    image = torch.rand(1, 128, side // 4, side // 4).to(memory_format=torch.channels_last)
    kernel = torch.rand(128, 128, 3, 3).to(memory_format=torch.channels_last)
    flops_per_ms = []
    for work in (partial(torch.mm, matrix, matrix), partial(torch.conv2d, image, kernel)):
        with FlopCounterMode(display=False) as counter:
            work()
        flops_per_ms.append(counter.get_total_flops() / best_ms(work))
    source, copy = torch.ones(2, 64, side, side)  # far larger than any cache
    return {
        "GFLOP/s": max(flops_per_ms) / 1e6,
        "GB/s": 2 * source.nbytes / best_ms(copy.copy_, source) / 1e6,
    }
