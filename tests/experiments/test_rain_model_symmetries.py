"""The ablation's rain models, from the thesis's to the served one."""

import pytest
import torch

from nordrain.geography.terrain import Terrain
from nordrain.inference.search import nearest
from nordrain.neural_process.inputs import Context
from nordrain.neural_process.places import Places
from trainer.experiments.ladder import RUNGS, Served
from trainer.experiments.tasks.task import Points, Task

UNKNOWN_GROUND = Terrain(torch.full((2, 2), torch.nan), (0, 0), 1)
COARSEST_CELL_KM = 64


def at_mean_latent(rung, gauges, xy_km):
    """A localised latent's noise is tied to the map, so its draws shift only in distribution."""
    outputs = []
    for model, task in rung.model.parts(Task(gauges, Points(xy_km, torch.ones(xy_km.shape[:2])))):
        prior = model.prior(task)
        outputs.append(model.decode(prior, prior.latent.mean[None], xy_km).flatten())
    return torch.cat(outputs)


def as_served(rung, gauges, xy_km):
    model, unknown = rung.model, gauges.y * torch.nan
    places, month = Places(gauges.x, unknown), torch.zeros(1, dtype=torch.long)
    context = Context(
        places, gauges.y, gauges.x, unknown, month, UNKNOWN_GROUND, lambda km: km, nearest
    )
    encoding = model.encode(context, model.core_around(*xy_km[0].aminmax(dim=0)))
    prediction = model.decode(encoding, Places(xy_km, xy_km[..., 0] * torch.nan))
    loadings = model.loadings(encoding, prediction)
    return torch.column_stack([*vars(prediction.marginal).values(), loadings])


@pytest.mark.parametrize("name", RUNGS)
@torch.no_grad()
def test_the_gauges_values_matter_but_not_their_order_or_a_shift(name):
    torch.manual_seed(0)
    rung = RUNGS[name]().eval()
    for tensor in rung.parameters():  # residual blocks start as the identity
        tensor += 0.02 * torch.randn_like(tensor)
    predict = as_served if isinstance(rung, Served) else at_mean_latent
    gauge_km, target_km = (100 * torch.rand(1, 40, 2)).split([30, 10], dim=1)
    amount_mm = (2 + 4 * torch.randn(1, 30)).relu()
    shift_km = COARSEST_CELL_KM * torch.tensor([2, -1])

    before = predict(rung, Points(gauge_km, amount_mm), target_km)
    flipped = predict(rung, Points(gauge_km.flip(1), amount_mm.flip(1)), target_km)
    shifted = predict(rung, Points(gauge_km + shift_km, amount_mm), target_km + shift_km)
    other = predict(rung, Points(gauge_km, amount_mm.flip(1)), target_km)
    torch.testing.assert_close([flipped, shifted], [before, before], atol=1e-4, rtol=1e-4)
    assert (other - before).abs().max() > 1e-3
