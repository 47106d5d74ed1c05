import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

from nordrain.geography.terrain import Terrain
from trainer.objective import copula_gain
from trainer.packs import Pack
from trainer.prepare.stations import pack_folder
from trainer.tasks.draws import Draws
from trainer.tasks.real import RealGauges
from trainer.tasks.requests import vary_requests
from trainer.tasks.simulated import Simulator
from trainer.tasks.task import ground_under

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def terrain():
    return Terrain.shipped()


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    """Each station's height is its number, so that a task shows which stations it holds."""
    folder, random = tmp_path_factory.mktemp("gauges"), np.random.default_rng(0)
    stations = pd.DataFrame({"station": [f"{n:03}" for n in range(100)], "elevation_m": range(100)})
    stations["lat"], stations["lon"] = random.uniform((60, 8), (61, 10), (100, 2)).T
    stations.to_csv(folder / "stations.csv", index=False)
    rows = stations[["station"]].merge(
        pd.Series(pd.date_range("2020-01-01", periods=50), name="date"), how="cross"
    )
    rows.assign(precipitation_mm=2.0).to_parquet(folder / "observations.parquet")
    pack_folder(folder).save(folder / "pack")
    return Pack.load(folder / "pack", CPU)


def test_a_random_field_has_unit_variance_and_the_range_asked_for():
    draws, xy_km = Draws(4000, CPU), torch.tensor([[0.0, 0], [30, 0], [0, 300]])
    values = draws.field(xy_km.expand(4000, 3, 2), torch.full((4000, 1), 30.0), smoothness=0.5)
    np.testing.assert_allclose(values.T.cov()[0], [1, np.exp(-1), 0], atol=0.06)


def test_simulated_days_resemble_european_ones(terrain):
    tasks = Simulator(terrain, 768).draw(Draws(200, CPU))
    amount_mm = tasks.target_mm[tasks.target_mm.isfinite().all(1)]  # not the even days
    wet_mm = amount_mm[amount_mm > 0]
    assert 0.4 < len(wet_mm) / amount_mm.numel() < 0.65
    assert wet_mm.min() == pytest.approx(0.1)
    assert 1.5 < wet_mm.median() < 3.5
    assert 25 < wet_mm.quantile(0.99) < 150
    assert (ground_under(terrain, tasks.frame, tasks.gauges[..., :2]) > 0).float().mean() > 0.85


@pytest.mark.parametrize("gridded", [False, True])
def test_a_simulated_background_is_a_useful_but_imperfect_forecast(terrain, gridded):
    tasks = vary_requests(Simulator(terrain, 512, gridded).draw(Draws(60, CPU)), terrain, 1.0)
    nearest = torch.cdist(tasks.targets[..., :2], tasks.background[..., :2]).argmin(-1)
    forecast_mm = tasks.background[..., 2].gather(1, nearest)
    known = tasks.target_mm.isfinite() & forecast_mm.isfinite()
    pairs = torch.stack([forecast_mm[known], tasks.target_mm[known]]).numpy()
    assert 0.6 < stats.spearmanr(*pairs).statistic < 0.95


def test_training_sees_no_held_out_station_or_day(pack):
    marked = pack.amount_mm.masked_fill(pack.held_out_day[:, None], 900)
    source = RealGauges([(Pack(**vars(pack) | {"amount_mm": marked}), 1)], 768)
    tasks = source.draw(Draws(300, CPU))
    rows = torch.cat([tasks.gauges, tasks.targets], dim=1)
    rows = rows[rows[..., 3].isfinite()]
    assert set(rows[:, 2].int().tolist()) == set(np.flatnonzero(~pack.held_out_station))
    assert pack.held_out_day.any()
    assert rows[:, 3].max() < 20


@pytest.mark.parametrize("held_out", [False, True])
def test_no_target_is_among_the_given_gauges(pack, held_out):
    tasks = RealGauges([(pack, 1)], 768, held_out=held_out).draw(Draws(20, CPU))
    for gauges, targets in zip(tasks.gauges, tasks.targets, strict=True):
        given, asked = (set(rows[rows[:, 3].isfinite(), 2].tolist()) for rows in (gauges, targets))
        assert asked
        assert not given & asked


def test_the_terrain_turns_and_stretches_with_the_gauges(pack, terrain):
    tasks = RealGauges([(pack, 1)], 768).draw(Draws(20, CPU))
    given = tasks.gauges[..., 3].isfinite()
    ground_m = ground_under(terrain, tasks.frame, tasks.gauges[..., :2])[given]
    expected_m = terrain.height_m(pack.xy_km)[tasks.gauges[..., 2][given].long()]
    np.testing.assert_allclose(ground_m, expected_m, atol=1)


def test_the_copula_gain_matches_the_exact_censored_likelihood():
    covariance = np.array([[1, 0.7, 0.4], [0.7, 1, 0.5], [0.4, 0.5, 1]])
    limit = np.array([0.8, 0.1, -0.3])
    # The first place is wet, so the other two are conditioned on its score.
    slope = covariance[1:, 0]
    rest = stats.multivariate_normal(slope * limit[0], covariance[1:, 1:] - np.outer(slope, slope))
    expected = rest.logcdf(limit[1:]) - stats.norm.logcdf(limit[1:]).sum()
    wet = torch.tensor([True, False, False])
    got = copula_gain(torch.tensor(covariance), torch.tensor(limit), wet, samples=20_000)
    assert float(got) == pytest.approx(expected, abs=0.01)
