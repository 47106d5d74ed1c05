"""What must hold for every distribution that the network can give, in float32."""

import math

import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from nordrain.distributions import MAX_SHAPE, MIN_SHAPE, BernoulliGamma

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


def log_uniform(low, high):
    return st.floats(math.log(low), math.log(high)).map(math.exp)


wet = st.floats(-12, 12).map(lambda logit: 1 / (1 + math.exp(-logit)))
parameters = st.tuples(wet, log_uniform(MIN_SHAPE, MAX_SHAPE), log_uniform(1e-3, 300))
distributions = parameters.map(lambda values: BernoulliGamma(*torch.tensor(values)))
levels = st.floats(1e-4, 1 - 1e-4)
amounts_mm = st.lists(st.just(0.0) | log_uniform(0.1, 1000), min_size=2, max_size=6).map(
    lambda values: torch.tensor(sorted(values))
)


@seeded
@given(distributions, amounts_mm)
def test_exceedance_falls_from_the_wet_probability_and_complements_the_cdf(rain, amount_mm):
    exceedance = rain.exceedance(amount_mm)
    assert rain.exceedance(torch.tensor(0.0)) == rain.wet_probability
    assert (exceedance >= 0).all() and (exceedance.diff() <= 1e-6).all()
    torch.testing.assert_close(exceedance + rain.cdf(amount_mm), exceedance * 0 + 1)


@seeded
@given(distributions, levels, levels)
def test_quantiles_rise_and_invert_the_cdf(rain, one, other):
    low_mm, high_mm = (rain.quantile_mm(level) for level in sorted((one, other)))
    assert 0 <= low_mm <= high_mm * (1 + 1e-5) < math.inf
    amount_mm = rain.quantile_mm(one)
    assert rain.cdf(amount_mm * 1.002 + 1e-6) >= one - 1e-5
    assert amount_mm < 1e-6 or rain.cdf(amount_mm * 0.998) <= one + 1e-5


@seeded
@given(distributions, st.floats(-3.5, 3.5), st.floats(allow_nan=False, width=32))
def test_a_member_is_the_quantile_of_its_score_and_always_finite(rain, score, extreme):
    level = (1 + math.erf(score / math.sqrt(2))) / 2
    amount_mm = rain.amount_mm_at(torch.tensor(score))
    assert rain.cdf(amount_mm * 1.002 + 1e-6) >= level - 1e-5
    assert 0 <= rain.amount_mm_at(torch.tensor(extreme)) < math.inf


@seeded
@given(distributions, amounts_mm)
def test_the_scores_are_finite_and_the_crps_is_within_its_bounds(rain, amount_mm):
    assert rain.log_likelihood(amount_mm).isfinite().all()
    crps_mm, most_mm = rain.crps_mm(amount_mm), amount_mm + rain.mean_mm
    assert (crps_mm >= -1e-4 * most_mm).all() and (crps_mm <= 1.0001 * most_mm).all()
