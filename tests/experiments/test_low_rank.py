"""The Woodbury forms against dense float64."""

from dataclasses import replace

import pytest
import torch
from torch.distributions import MultivariateNormal, kl_divergence
from torch.utils.flop_counter import FlopCounterMode

from trainer.experiments.parts import gram
from trainer.experiments.parts.gaussians import Diagonal, LowRank
from trainer.experiments.parts.likelihoods import Gaussian
from trainer.experiments.parts.outputs import Correlated


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def arrays(nodes=20, dtype=torch.float64):
    shapes = [(3, nodes, 2), (3, nodes, 2), (3, nodes, 5), (2, 5, 4)]
    mean, raw, features, weights = (torch.randn(shape, dtype=dtype) for shape in shapes)
    return [each.requires_grad_() for each in (mean, raw.exp() / 20, features, weights)]


def dense(mean, variance, features, weights):
    factor = torch.einsum("tnf,cfr->tncr", features.double(), weights.double()).flatten(1, 2)
    covariance = variance.double().flatten(1).diag_embed() + factor @ factor.mT
    return MultivariateNormal(mean.double().flatten(1), covariance)


@pytest.mark.parametrize("block", [200, 400, 600], ids=["one task", "two and one", "three"])
def test_the_divergence_and_its_gradients_are_the_dense_ones(monkeypatch, block):
    monkeypatch.setattr(gram, "BLOCK", block)
    q, p = arrays(), arrays()
    got, wanted = LowRank(*q).divergence_from(LowRank(*p)), kl_divergence(dense(*q), dense(*p))
    torch.testing.assert_close(got, wanted)
    torch.testing.assert_close(*(torch.autograd.grad(kl.sum(), q + p) for kl in (got, wanted)))


def test_float32_keeps_the_divergence_of_two_close_latents():
    p = arrays(300, torch.float32)
    q = [each * (1 + 0.02 * torch.randn_like(each)) for each in p]
    got = LowRank(*q).divergence_from(LowRank(*p))
    torch.testing.assert_close(got.double(), kl_divergence(dense(*q), dense(*p)), rtol=5e-3, atol=0)


def test_without_factors_it_is_the_diagonal():
    q, p = (replace(LowRank(*arrays()), weights=torch.zeros(2, 5, 4).double()) for _ in "qp")
    plain_q, plain_p = (Diagonal(each.mean, each.variance) for each in (q, p))
    torch.testing.assert_close(q.divergence_from(p), plain_q.divergence_from(plain_p))


def test_the_work_is_linear_in_the_nodes():
    def work(nodes):
        with FlopCounterMode(display=False) as counter:
            LowRank(*arrays(nodes)).divergence_from(LowRank(*arrays(nodes)))
        return counter.get_total_flops()

    few, more, most = map(work, (100, 200, 400))
    assert most - more == 2 * (more - few) > 0


def test_the_density_and_the_samples_are_the_dense_ones():
    given = arrays(nodes=3)
    z, wanted = LowRank(*given).sample(20_000), dense(*given)
    torch.testing.assert_close(
        LowRank(*given).log_density(z[:5]), wanted.log_prob(z[:5].flatten(2))
    )
    residual = (z.flatten(2) - wanted.mean).permute(1, 2, 0)
    white = torch.linalg.solve_triangular(wanted.scale_tril, residual, upper=False)
    assert (white @ white.mT / len(z) - torch.eye(6)).abs().max() < 0.04


def test_a_correlated_output_leaves_unused_slots_out():
    output, raw, y = Correlated(Gaussian(), rank=4), torch.randn(1, 1, 9, 6), torch.randn(1, 9)
    y[:, 6:] = torch.nan
    each, factor = Gaussian().given(raw[0, 0, :6]), raw[0, 0, :6, 2:] / 2
    wanted = MultivariateNormal(each.mean, each.variance.diag() + factor @ factor.T)
    torch.testing.assert_close(output.log_likelihood(raw, y)[0, 0], wanted.log_prob(y[0, :6]))
