import tracemalloc

import numpy as np
import pandas as pd
import pytest

from nordrain.gauges import Gauges
from nordrain.geography.projection import unproject

ORIGIN_KM = np.array([4400.0, 4100.0])


def frame(east_m, north_m=0.0, amount_mm=1.0, **columns):
    offsets_m = np.stack(np.broadcast_arrays(east_m, north_m), axis=-1)
    lat, lon = unproject(ORIGIN_KM + offsets_m / 1000)
    return pd.DataFrame({"lat": lat, "lon": lon, "precipitation_mm": amount_mm, **columns})


def test_close_gauges_are_averaged_and_listed():
    table = frame([0, 99, 5000], 0, [2, 4, 9], id=["b", "a", "c"], elevation_m=[10, None, 30])
    gauges = Gauges.from_table(table)
    assert gauges.amount_mm.tolist() == [3, 9]
    assert gauges.elevation_m.tolist() == [10, 30]
    assert gauges.ids.tolist() == ["a", "c"]
    np.testing.assert_allclose(gauges.xy_km[0] - ORIGIN_KM, [0.0495, 0], atol=1e-5)
    assert gauges.warnings == (
        "observations.iloc[1] (id 'a') is merged with observations.iloc[0] (id 'b'): "
        "gauges within 100 m are averaged.",
    )


def test_gauges_past_the_radius_stay_apart():
    assert len(Gauges.from_table(frame([0, 101]))) == 2


@pytest.mark.parametrize(
    ("amounts_mm", "mean_mm"), [([4, None], 4), ([0, 0.1], 0), ([0.1] * 10, 0.1), ([0.05, 1], 0.5)]
)
def test_means_skip_missing_readings_and_zero_traces(amounts_mm, mean_mm):
    gauges = Gauges.from_table(frame(np.zeros(len(amounts_mm)), 0, amounts_mm))
    assert gauges.amount_mm.tolist() == [mean_mm]


def test_the_order_of_rows_changes_no_bit():
    random = np.random.default_rng(0)
    east_m, north_m = 45.0 * random.integers(20, size=(2, 600))
    amount_mm = random.integers(4, size=600) * 0.7
    table = frame(east_m, north_m, amount_mm, id=np.arange(600), elevation_m=random.random(600))
    first, second = (Gauges.from_table(table.sample(frac=1, random_state=seed)) for seed in (1, 2))
    assert 10 < len(first) < 200
    for name in ("xy_km", "amount_mm", "elevation_m", "ids"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))


def test_a_chain_does_not_collapse():
    gauges = Gauges.from_table(frame(45.0 * np.arange(300)))
    np.testing.assert_allclose(np.diff(gauges.xy_km[:, 0]), 0.135, atol=1e-5)
    assert len(gauges) == 100


@pytest.mark.parametrize("spread_m", [0, 20])
def test_a_crowd_in_one_place_needs_little_memory(spread_m):
    table = frame(*spread_m * np.random.default_rng(0).random((2, 10_000)))
    tracemalloc.start()
    try:
        gauges = Gauges.from_table(table)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (len(gauges), len(gauges.warnings)) == (1, 9_999)
    assert peak_bytes < 20e6  # all pairs would take 800 MB
