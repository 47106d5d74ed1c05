"""Every kind of answer, on a stand-in for a GPU, and on a real one where there is one."""

from contextlib import nullcontext
from dataclasses import replace

import pytest
import shapely
import torch
import xarray as xr

from nordrain import Downscaler
from standins.gpu import GPU, PretendGpu

BOX = (9.5, 59.2, 10.5, 59.6)
ASKED = {"quantiles": [0.9], "thresholds_mm": [1], "members": 2, "date": "2025-12-03"}
CALLS = {
    "tiles": lambda model, gauges: model.grid(gauges, bbox=(8, 59, 11, 60), **ASKED),
    "coarse cells": lambda model, gauges: model.grid(gauges, bbox=BOX, resolution_km=3, **ASKED),
    "two windows": lambda model, gauges: model.grid(
        gauges, bbox=(10, 44, 11, 69), resolution_km=99, mask=False
    ),
    "background": lambda model, gauges: model.grid(gauges, bbox=BOX, background=gauges[::3]),
    "no gauges": lambda model, gauges: model.grid(None, bbox=BOX, background=gauges),
    "points": lambda model, gauges: model.points(gauges, gauges[:5], **ASKED),
    "areas": lambda model, gauges: model.areas(gauges, shapely.box(*BOX), **ASKED),
    "check": lambda model, gauges: model.check(gauges[:30]),
}


@pytest.fixture(params=["stand-in", "real"])
def gpu(request):
    """A model on the GPU, and the context in which to call it."""
    if request.param == "real":
        if not torch.cuda.is_available():
            pytest.skip("There is no GPU.")
        return Downscaler.load(device="cuda"), nullcontext()
    loaded = Downscaler.load(device="cpu")
    model = loaded.weights.model
    for tensor in (*model.parameters(), *model.buffers(), loaded.terrain.raster_m):
        tensor.on_gpu = True
    model.to = lambda device: model
    return replace(loaded, device=GPU), PretendGpu()


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_gpu_gives_the_cpus_answer(downscaler, gauges, gpu, call):
    model, context = gpu
    with context:
        answer = call(model, gauges)
    xr.testing.assert_allclose(answer, call(downscaler, gauges), rtol=1e-3, atol=1e-3)


def test_the_stand_in_refuses_tensors_on_two_devices():
    with PretendGpu(), pytest.raises(RuntimeError, match="two devices"):
        torch.ones(2, device=GPU) + torch.ones(2)
