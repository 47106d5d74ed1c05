"""The baselines and the measures, against known answers."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import scoringrules
import torch
from scipy.spatial.distance import cdist

from nordrain.distributions import BernoulliGamma
from nordrain.errors import TooLarge
from nordrain.gauges import Background, Gauges, Points
from nordrain.geography.projection import unproject
from trainer.evaluation import bootstrap, kriging, summary
from trainer.evaluation.cases import area_cases, pit_share, point_cases
from trainer.evaluation.days import CannotScore, Day, table_source
from trainer.evaluation.inverse_distance import InverseDistance, SingleValue
from trainer.evaluation.methods import BernoulliGammaForecast, Question

BASELINES = {"kriging": kriging.Kriging(), "inverse distance": InverseDistance()}
HERE_KM = np.array([5000.0, 4300.0])


def points(xy_km, elevation_m=np.nan):
    return Points(*unproject(xy_km), xy_km, np.broadcast_to(elevation_m, len(xy_km)))


@pytest.fixture(scope="module")
def days(simulate, tmp_path_factory):
    path = tmp_path_factory.mktemp("days") / "days.parquet"
    simulate(24, 60).to_parquet(path)
    return list(table_source(path, background=True).days(print))


@pytest.fixture(scope="module")
def cases(days):
    plain = [replace(day, background=None) for day in days]
    return pd.concat(
        [part for day in plain for part in point_cases(BASELINES, day)], ignore_index=True
    )


def test_kriging_solves_the_textbook_system(days):
    random = np.random.default_rng(0)
    given = replace(days[0].gauges, elevation_m=random.uniform(0, 900, len(days[0].gauges)))
    asked = points(given.xy_km[:4] + 3, 400.0)
    best, count = kriging.fit(Question(given, asked)), len(given)
    here, there = (np.c_[each.xy_km, each.elevation_m * 0.03] for each in (given, asked))
    system = np.ones((count + 1, count + 1))
    system[:-1, :-1] = np.exp(-cdist(here, here) / best.range_km) + best.nugget * np.eye(count)
    system[-1, -1] = 0
    right = np.vstack([np.exp(-cdist(here, there) / best.range_km), np.ones(4)])
    weights = np.linalg.solve(system, right)

    forecast = kriging.Kriging().forecast(Question(given, asked))
    np.testing.assert_allclose(forecast.mean, np.sqrt(given.amount_mm) @ weights[:-1])
    variance = best.sill_mm * (1 + best.nugget - (weights * right).sum(axis=0))
    np.testing.assert_allclose(forecast.deviation**2, variance)


def test_kriging_is_calibrated_on_its_own_kind_of_rain(cases):
    scores, rows = summary.point_group(cases).scores, summary.by_method(cases)["kriging"]
    assert scores["kriging"]["inside_90"].value == pytest.approx(0.9, abs=0.03)
    assert scores["kriging"]["observed_over_predicted_10_mm"].value == pytest.approx(1, abs=0.2)
    shares = [share.value for share in summary.pit_histogram(rows)]
    assert shares == pytest.approx([0.1] * 10, abs=0.03) and sum(shares) == pytest.approx(1)
    for each in summary.reliability(rows, 0):
        assert each.cases < 100 or each.observed.value == pytest.approx(each.predicted, abs=0.08)
    inverse = scores["inverse distance"]
    assert inverse["crps_over_kriging"].low > 1.2
    assert inverse["crps_mm"] == inverse["mae_mm"] and np.isnan(inverse["inside_90"].value)


def test_kriging_gains_from_a_background(days):
    def crps_mm(day):
        return pd.concat(point_cases({"kriging": kriging.Kriging()}, day)).crps_mm.sum()

    without = sum(crps_mm(replace(day, background=None)) for day in days[:4])
    assert sum(map(crps_mm, days[:4])) < 0.8 * without


def test_krigings_members_follow_its_forecast_and_each_other(days):
    question = Question(days[0].gauges, points(HERE_KM + np.array([[0, 0], [2, 0]])))
    members_mm = kriging.Kriging().members_mm(question, 20_000, seed=0)
    forecast, observed_mm = kriging.Kriging().forecast(question), np.array([0.0, 6.0])
    sampled_mm = scoringrules.crps_ensemble(observed_mm, members_mm.T, estimator="pwm")
    np.testing.assert_allclose(forecast.crps_mm(observed_mm), sampled_mm, rtol=0.03)
    np.testing.assert_allclose(forecast.exceedance(0), (members_mm > 0).mean(axis=0), atol=0.01)
    assert np.corrcoef(members_mm.T)[0, 1] > 0.6


def test_kriging_takes_a_dry_day_and_refuses_a_huge_one(days):
    dry = replace(days[0].gauges, amount_mm=0 * days[0].gauges.amount_mm)
    day = Day(days[0].date, dry, Background(dry.xy_km, dry.amount_mm))
    assert not pd.concat(point_cases(BASELINES, day)).crps_mm.any()
    assert not list(area_cases(BASELINES, day))
    with pytest.raises(TooLarge, match="5,000"):
        kriging.Kriging().forecast(Question(dry, points(np.tile(HERE_KM, (5000, 1)))))


def test_inverse_distance_weighs_by_the_square():
    given = Gauges(HERE_KM + np.array([[1, 0], [-2, 0]]), np.array([10.0, 0]), np.full(2, np.nan))
    forecast = InverseDistance().forecast(Question(given, points(HERE_KM[None])))
    assert forecast.median_mm() == pytest.approx([8])


def test_the_networks_forecast_when_it_is_exponential():
    forecast = BernoulliGammaForecast(BernoulliGamma(*torch.tensor([[1.0], [1], [4]]).double()))
    observed_mm = np.array([3.0])
    assert forecast.median_mm() == pytest.approx(4 * np.log(2), rel=0.01)
    assert forecast.exceedance(10) == pytest.approx(np.exp(-2.5))
    assert forecast.cdf(observed_mm) == pytest.approx(1 - np.exp(-0.75))
    assert forecast.crps_mm(observed_mm) == pytest.approx(scoringrules.crps_exponential(3, 0.25))


def test_each_gauge_is_held_out_once_and_never_given(days):
    asked = []

    class Spy(InverseDistance):
        def forecast(self, question):
            assert cdist(question.given.xy_km, question.asked.xy_km).min() > 1
            asked.extend(map(tuple, question.asked.xy_km))
            return super().forecast(question)

    list(point_cases({"spy": Spy()}, days[0]))
    assert sorted(asked) == sorted(map(tuple, days[0].gauges.xy_km))


def test_a_method_cannot_skip_a_case(days):
    class Shy:
        def forecast(self, question):
            return SingleValue(np.r_[np.nan, np.ones(len(question.asked) - 1)])

    with pytest.raises(CannotScore, match="shy predicts"):
        list(point_cases({"shy": Shy()}, days[0]))


def test_area_scores_punish_members_without_correlation(days):
    class Shuffled(kriging.Kriging):
        def members_mm(self, *arguments):
            return np.random.default_rng(0).permuted(super().members_mm(*arguments), axis=0)

    methods = BASELINES | {"shuffled": Shuffled()}
    parts = [
        part for day in days[:10] for part in area_cases(methods, replace(day, background=None))
    ]
    scores = summary.area_group(pd.concat(parts)).scores
    assert scores["kriging"]["inside_90"].value > scores["shuffled"]["inside_90"].value + 0.05
    assert scores["shuffled"]["crps_over_kriging"].value > 1


def test_a_dry_reading_is_spread_over_its_ranks():
    pit, observed_mm = np.array([0.5, 0.02, 1, 0.5, 0.97]), np.array([0, 0, 0, 2, 2])
    assert pit_share(pit, observed_mm, 0.05, 0.95) == pytest.approx([0.9, 0, 0.9, 1, 0])
    assert pit_share(np.ones(1), np.ones(1), 0.9, 1) == 1


def test_strata_share_out_every_case_without_looking_at_the_reading(cases):
    def sizes(cases):
        return {
            name: {label: group.cases for label, group in groups.items()}
            for name, groups in summary.strata(cases).items()
        }

    found, count = sizes(cases), len(cases) // 2
    assert {sum(classes.values()) for classes in found.values()} == {count}
    assert found["season"] == {"Dec-Feb": count * 3 // 24, "Mar-May": count * 21 // 24}
    assert sizes(cases.assign(observed_mm=50.0)) == found


def test_the_bootstrap_draws_days_and_not_readings():
    dates = np.repeat([dt.date(2025, 1, 1) + dt.timedelta(day) for day in range(100)], 50)
    daily = np.random.default_rng(0).normal(10, 1, 100)
    values = pd.Series(np.repeat(daily, 50), dates)
    estimate = bootstrap.mean(values)
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * daily.std() / 10, rel=0.1)
    paired = bootstrap.ratio(0.9 * values, values)
    assert [paired.low, paired.value, paired.high] == pytest.approx([0.9] * 3)
    assert np.isnan(bootstrap.mean(values[:200]).low)
