"""The network's parts, with random weights, against slow and obvious computations."""

import math

import numpy as np
import pytest
import torch

from nordrain.neural_process.latent import LocalisedLatent
from nordrain.neural_process.lattice import Lattice, as_table
from nordrain.neural_process.neighbours import Neighbours
from nordrain.neural_process.set_conv import Scattered
from nordrain.neural_process.unet import UNet

CPU = torch.device("cpu")
LATTICE = Lattice(8.0, first_column=-3, first_row=5, columns=12, rows=10)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def places_km(tasks, count):
    return torch.rand(tasks, count, 2) * torch.tensor([88, 72]) + torch.tensor([-20, 44])


def test_interpolation_reproduces_a_plane_in_each_task():
    nodes_km, xy_km = LATTICE.centres_km(CPU).permute(2, 0, 1), places_km(2, 50)
    got = LATTICE.surround(xy_km).gather(as_table(torch.stack([nodes_km, -nodes_km])))
    torch.testing.assert_close(got, torch.cat([xy_km[0], -xy_km[1]]), atol=1e-4, rtol=0)


def test_scattered_sums_count_only_what_is_present_and_inside():
    xy_km = torch.tensor([[[3.0, 60], [17, 71], [500, 60]]])
    values = torch.tensor([[[2.0], [torch.nan], [7]]])
    sums = Scattered(xy_km, values, torch.tensor([[True, False, True]])).sums_on(LATTICE)
    assert sums.sum((0, 2, 3)).tolist() == pytest.approx([1, 2, 4])


def test_neighbours_hold_every_pair_in_reach_once():
    sources_km, targets_km, present = places_km(2, 60), places_km(2, 90), torch.rand(2, 60) < 0.8
    index = Neighbours.index(LATTICE, sources_km, present, radius_km=12)
    target, source, _ = index.pairs(LATTICE.surround(targets_km))
    found = torch.zeros(180, 120).index_put_((target, source), torch.ones(1), accumulate=True)
    allowed = torch.block_diag(*present[:, None].expand(2, 90, 60))
    near = torch.block_diag(*(torch.cdist(targets_km, sources_km) < 12)) & allowed
    assert near.any()
    assert (found[near] == 1).all()
    assert (found[~allowed] == 0).all()


@pytest.mark.parametrize("up_blocks", [[1], [2, 2, 1], [0, 3]])
@pytest.mark.parametrize("margin", [1, 3, 4])
def test_a_padded_window_equals_the_middle_of_a_far_larger_one(up_blocks, margin):
    levels = len(up_blocks) + 1
    unet = UNet([2] * levels, [4] * levels, up_blocks).double().requires_grad_(False)
    for parameter in unet.parameters():
        parameter.normal_(std=0.3)
    extra = 4 * unet.stride
    border = unet.padding(margin) + extra
    size = 2 * border + 2 * unet.stride
    large = [torch.randn(1, 2, size >> level, size >> level).double() for level in range(levels)]

    def trimmed(image, cells):
        return image[..., cells:-cells, cells:-cells]

    window = [trimmed(image, extra >> level) for level, image in enumerate(large)]
    torch.testing.assert_close(unet(window, margin), trimmed(unet(large), border - margin))


def test_noise_has_the_latents_covariance():
    latent = LocalisedLatent([3.0, 20.0, math.inf])
    xy_km = torch.tensor([[0.0, 0], [2, 1], [15, -10], [400, 0]]) + 4500
    loadings = torch.nn.functional.normalize(torch.randn(4, 3))
    draws = [(latent.noise(0, key, 0, CPU).at(xy_km) * loadings.T).sum(0) for key in range(4000)]
    np.testing.assert_allclose(
        np.cov(draws, rowvar=False), latent.covariance(loadings, xy_km), atol=0.07
    )


def test_noise_is_the_same_on_a_grid_and_at_points():
    noise = LocalisedLatent([1.0, 50.0]).noise(1, 2, 3, CPU)
    x_km, y_km = torch.arange(5000.5, 5040), torch.arange(4430.5, 4400, -1)
    xy_km = torch.stack(torch.meshgrid(x_km, y_km, indexing="xy"), -1).flatten(0, 1)
    torch.testing.assert_close(noise.on_grid(x_km, y_km).flatten(1), noise.at(xy_km))


@pytest.mark.parametrize(("lag", "expected"), [(1, 0.2), (3, 0.16), (30, 0.12)])
def test_noise_is_correlated_from_day_to_day(lag, expected):
    latent, xy_km = LocalisedLatent([1.0] * 8), places_km(1, 20)[0]
    first, later = (
        torch.stack([latent.noise(0, member, day, CPU).at(xy_km) for member in range(200)])
        for day in (700_000, 700_000 + lag)
    )
    assert float((first * later).mean()) == pytest.approx(expected, abs=0.02)
