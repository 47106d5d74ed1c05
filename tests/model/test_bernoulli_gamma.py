"""The distribution against SciPy, against quadrature and against its own samples."""

import numpy as np
import pytest
import torch
from scipy import integrate, special, stats

from nordrain.distributions import MAX_SHAPE, MIN_SHAPE, BernoulliGamma, tables

CASES = [(0.3, 0.4, 2.0), (0.9, 1.0, 5.0), (0.999, 12.0, 20.0), (0.6, 300.0, 0.01), (0.02, 2, 0.1)]
each_case = pytest.mark.parametrize(("wet", "shape", "scale_mm"), CASES)


def make(*parameters, dtype=torch.float64):
    return BernoulliGamma(*(torch.as_tensor(value, dtype=dtype) for value in parameters))


def amounts_mm(shape, scale_mm):
    return torch.tensor([0, 0.1, 0.9, 1, 1.2, 3], dtype=torch.float64) * shape * scale_mm


@each_case
def test_likelihood_mean_cdf_and_exceedance_match_scipy(wet, shape, scale_mm):
    ours, theirs = make(wet, shape, scale_mm), stats.gamma(shape, scale=scale_mm)
    amount_mm = amounts_mm(shape, scale_mm)
    expected = [np.log(1 - wet), *(np.log(wet) + theirs.logpdf(amount_mm[1:]))]
    np.testing.assert_allclose(ours.log_likelihood(amount_mm), expected, rtol=1e-9)
    np.testing.assert_allclose(ours.mean_mm, wet * theirs.mean())
    np.testing.assert_allclose(ours.cdf(amount_mm), 1 - wet * theirs.sf(amount_mm), rtol=1e-6)
    np.testing.assert_allclose(ours.exceedance(amount_mm), wet * theirs.sf(amount_mm), rtol=1e-6)


@each_case
@pytest.mark.parametrize("level", [1e-6, 0.05, 0.5, 0.95, 0.999999])
def test_quantiles_match_scipy_in_float32(wet, shape, scale_mm, level):
    expected_mm = stats.gamma.isf(min((1 - level) / wet, 1), shape, scale=scale_mm)
    got_mm = make(wet, shape, scale_mm, dtype=torch.float32).quantile_mm(level)
    assert float(got_mm) == pytest.approx(expected_mm, rel=1e-3, abs=1e-6)


def test_the_quantile_table_keeps_its_error_bound_everywhere():
    random = np.random.default_rng(0)
    shape = np.exp(random.uniform(np.log(MIN_SHAPE), np.log(MAX_SHAPE), 100_000))
    tail = torch.tensor(special.expit(random.uniform(-tables.MAX_LOGIT, 12, len(shape)))).float()
    got = tables.quantile(torch.tensor(shape).float(), tail)
    np.testing.assert_allclose(got, special.gammainccinv(shape, tail.double().numpy()), rtol=1e-3)


def test_the_tail_table_keeps_its_error_bound_everywhere():
    random = np.random.default_rng(0)
    shape = np.exp(random.uniform(np.log(MIN_SHAPE), np.log(MAX_SHAPE), 100_000))
    x = shape * np.exp(random.normal(0, 4, len(shape)) / np.sqrt(shape))
    x[:100], x[100:200] = 0, 1e9
    got = tables.tail(torch.tensor(shape).float(), torch.tensor(x).float())
    np.testing.assert_allclose(got, special.gammaincc(shape, x), rtol=5e-4, atol=1e-30)
    assert (got[:100] == 1).all() and got.max() <= 1


@each_case
def test_crps_is_the_integral_of_the_squared_cdf_error(wet, shape, scale_mm):
    theirs = stats.gamma(shape, scale=scale_mm)
    for amount_mm in amounts_mm(shape, scale_mm):
        end_mm = max(theirs.isf(1e-9), float(amount_mm))
        below, _ = integrate.quad(lambda x: (1 - wet * theirs.sf(x)) ** 2, 0, amount_mm)
        above, _ = integrate.quad(lambda x: (wet * theirs.sf(x)) ** 2, amount_mm, end_mm)
        got_mm = make(wet, shape, scale_mm).crps_mm(amount_mm)
        assert float(got_mm) == pytest.approx(below + above, rel=1e-4)


@each_case
def test_samples_follow_the_distribution(wet, shape, scale_mm):
    ours = make(wet, shape, scale_mm, dtype=torch.float32)
    sample_mm = ours.sample_mm(200_000, torch.Generator().manual_seed(0)).numpy()
    assert (sample_mm > 0).mean() == pytest.approx(wet, abs=0.004)
    assert stats.kstest(sample_mm[sample_mm > 0], "gamma", (shape, 0, scale_mm)).pvalue > 0.001


def test_the_scores_have_the_right_gradients_on_dry_and_wet_days():
    parameters = [torch.tensor(column, dtype=torch.float64) for column in zip(*CASES, strict=True)]
    amount_mm = torch.tensor([0, 3, 250, 3.1, 0], dtype=torch.float64)

    def scores(*parameters):
        ours = BernoulliGamma(*parameters)
        return ours.crps_mm(amount_mm), ours.log_likelihood(amount_mm)

    assert torch.autograd.gradcheck(scores, [p.requires_grad_() for p in parameters], atol=1e-3)
