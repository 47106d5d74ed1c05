from dataclasses import replace

import pytest
import torch

from nordrain.geography.terrain import Terrain
from nordrain.inference import search
from nordrain.neural_process import cross_validation
from nordrain.neural_process.comparison import compare_gauges
from nordrain.neural_process.cross_validation import Neighbourhoods
from nordrain.neural_process.inputs import Context
from nordrain.neural_process.places import Places
from trainer.tasks import task

ROUGHNESS, BACKGROUND_SLOPE = 1, 6
FLAT = Terrain(torch.ones(2, 2), (-1000, -1000), 1000)


def places_km(count):
    torch.manual_seed(0)
    return torch.rand(1, count, 2) * 400


def context_of(xy_km, gauge_mm, background_mm=None):
    background_mm = gauge_mm * torch.nan if background_mm is None else background_mm
    gauges = Places(xy_km, torch.ones_like(gauge_mm))
    month = torch.zeros(1, dtype=torch.long)
    return Context(
        gauges, gauge_mm, xy_km, background_mm, month, FLAT, lambda km: km, search.nearest
    )


def test_the_weights_solve_the_ordinary_kriging_system():
    xy_km = places_km(6)[0] / 40
    others = torch.tensor([[j for j in range(6) if j != i] for i in range(6)])
    near = Neighbourhoods.of(xy_km, others, others >= 0)

    system = torch.ones(7, 7, dtype=torch.float64)
    system[:6, :6] = (-torch.cdist(xy_km, xy_km) / cross_validation.RANGE_KM).exp()
    system[:6, :6] += cross_validation.NUGGET * torch.eye(6)
    system[6, 6] = 0
    solution = torch.linalg.solve(system[1:, 1:], system[1:, 0])
    assert near.weights[0].tolist() == pytest.approx(solution[:5].tolist(), abs=1e-3)
    variance = system[0, 0] - solution @ system[1:, 0]
    assert float(near.variance[0]) == pytest.approx(float(variance), rel=0.01)


def test_a_region_knows_whether_its_background_can_be_trusted():
    xy_km, (truth_mm, unrelated_mm) = places_km(200), 5 + 10 * torch.rand(2, 1, 200)
    good, useless = (
        compare_gauges(context_of(xy_km, truth_mm, background_mm))[1][..., BACKGROUND_SLOPE]
        for background_mm in (truth_mm, unrelated_mm)
    )
    assert good.min() > 0.6
    assert useless.mean().abs() < 0.2


def test_a_region_knows_showers_from_a_front():
    xy_km = places_km(200)
    front, showers = (
        compare_gauges(context_of(xy_km, amount_mm))[1][..., ROUGHNESS]
        for amount_mm in (5 + xy_km[..., 0] / 40, 20 * torch.rand(1, 200) ** 2)
    )
    assert front.max() < showers.min()


@pytest.mark.parametrize("count", [1, 2, 5, 80])
def test_training_and_serving_compare_gauges_alike(count):
    xy_km, (gauge_mm, background_mm) = places_km(count + 3), 10 * torch.rand(2, 1, count + 3)
    gauge_mm[:, :3] = background_mm[:, 1] = torch.nan
    served = context_of(xy_km, gauge_mm, background_mm)
    in_serving = compare_gauges(served)
    assert all(values.isfinite().all() for values in in_serving)
    torch.testing.assert_close(compare_gauges(replace(served, nearest=task.nearest)), in_serving)
