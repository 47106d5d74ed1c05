"""Days on which interpolators tend to fail, with the shipped model."""

import numpy as np
import pytest

CENTRE_KM = np.array([5100, 4450])  # the flat middle of Finland


def square_km(side, spacing_km):
    steps = (np.arange(side) - side // 2) * spacing_km
    return CENTRE_KM + np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2)


def test_a_dry_day_is_dry(downscaler, table_at):
    table = table_at(square_km(9, 25), precipitation_mm=0.0)
    answer = downscaler.points(table, table_at(square_km(7, 21)))
    assert answer.wet_probability.max() < 0.1
    assert answer.mean_mm.max() < 0.05


@pytest.mark.parametrize("spacing_km", [2, 20, 60])
@pytest.mark.parametrize("amount_mm", [1.0, 12.0, 150.0, 300.0, 900.0])
def test_identical_readings_are_followed_without_clipping(
    downscaler, table_at, amount_mm, spacing_km
):
    table = table_at(square_km(7, spacing_km), precipitation_mm=amount_mm)
    answer = downscaler.points(table, table_at(square_km(3, spacing_km / 2)))
    np.testing.assert_allclose(answer.mean_mm, amount_mm, rtol=0.2)


def test_one_gauge_is_trusted_less_with_distance(downscaler, table_at):
    points = table_at(CENTRE_KM + np.outer([0, 15, 150], [0, 1]))
    table = table_at(CENTRE_KM, precipitation_mm=10.0)
    answer = downscaler.points(table, points, quantiles=[0.05, 0.95])
    assert answer.mean_mm[0] == pytest.approx(10, rel=0.1)
    assert (answer.quantiles_mm.diff("quantile").diff("point") > 0).all()


@pytest.mark.parametrize("spacing_km", [2, 5, 20, 100])
def test_a_peak_stands_at_its_own_gauge(downscaler, table_at, spacing_km):
    amount_mm = np.where(np.arange(49) == 24, 100.0, 20.0)
    table = table_at(square_km(7, spacing_km), precipitation_mm=amount_mm)
    assert downscaler.points(table, table_at(CENTRE_KM)).mean_mm[0] >= 70


def test_a_peak_fills_its_gauges_cell(downscaler, table_at):
    table = table_at(square_km(7, 20), precipitation_mm=np.where(np.arange(49) == 24, 100.0, 20))
    assert downscaler.points(table, table_at(CENTRE_KM + 0.5)).mean_mm[0] >= 70


def test_a_lone_cloudburst_stays_within_its_dry_neighbours(downscaler, table_at):
    table = table_at(square_km(9, 20), precipitation_mm=np.where(np.arange(81) == 40, 200.0, 0))
    xy_km = square_km(61, 2.5)
    beyond_km = xy_km[np.abs(xy_km - CENTRE_KM).max(1) > 20]
    assert downscaler.points(table, table_at(beyond_km)).mean_mm.max() < 1


@pytest.mark.parametrize("spacing_km", [7, 28])
@pytest.mark.parametrize("amount_mm", [20.0, 60.0, 150.0, 900.0])
def test_a_forecast_of_heavy_rain_everywhere_is_wet(downscaler, table_at, amount_mm, spacing_km):
    forecast = table_at(square_km(900 // spacing_km, spacing_km), precipitation_mm=amount_mm)
    answer = downscaler.points(None, table_at(square_km(3, 55)), background=forecast)
    assert answer.wet_probability.min() > 0.98
    np.testing.assert_allclose(answer.mean_mm, amount_mm, rtol=0.4)


def test_a_background_alone_gives_a_wider_answer_that_follows_it(downscaler, table_at):
    xy_km = square_km(41, 10)
    forecast = table_at(xy_km, precipitation_mm=np.where(xy_km[:, 0] > CENTRE_KM[0], 15.0, 0))
    points = table_at(CENTRE_KM + np.array([[-125, 5], [125, 5]]))
    alone = downscaler.points(None, points, background=forecast)
    assert alone.mean_mm[0] < 1 < 10 < alone.mean_mm[1] < 22
    assert alone.nearest_gauge_km.isnull().all()
    both = downscaler.points(forecast[::3], points, background=forecast)
    assert both.gamma_shape[1] > alone.gamma_shape[1]
