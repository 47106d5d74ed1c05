"""The baseline to beat: a Gaussian process on the square root of the amount.

Its covariance is exponential with a nugget, and height is a third axis. Range, nugget and sill are
fitted to each question's gauges by maximum likelihood. The mean is an unknown constant, plus a
multiple of the background's square root where there is one (kriging with an external drift).
"""

from dataclasses import dataclass

import numpy as np
import scoringrules
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.special import ndtr, ndtri

from nordrain.errors import TooLarge
from nordrain.gauges import Gauges, Points
from nordrain.gauges.observations import WET_THRESHOLD_MM
from nordrain.geography.projection import Floats
from trainer.evaluation.methods import Question

RANGES_KM = np.geomspace(25, 500, 4)
NUGGETS = np.geomspace(0.01, 0.25, 3)
"""As shares of the sill."""
KM_PER_M_OF_HEIGHT = 0.03
SLOPE_PRECISION = 4.0
"""A weak prior on the background's slope, which a dry background would leave undefined."""
MIN_SILL_MM = 1e-6
MAX_GAUGES = 5_000
"""Time grows with the cube of the count, and memory with its square."""

_DRY_ROOT = np.sqrt(WET_THRESHOLD_MM / 2)  # less than this is read as 0
_LEVELS = np.linspace(0, 1, 401)[1::2]


@dataclass(frozen=True)
class SquaredNormal:
    """The square of a normal root, or 0 where that root is too small for a gauge to read."""

    mean: Floats
    deviation: Floats

    def median_mm(self) -> Floats:
        return _amount_mm(self.mean)

    def exceedance(self, threshold_mm: float | Floats) -> Floats:
        return ndtr((self.mean - np.maximum(np.sqrt(threshold_mm), _DRY_ROOT)) / self.deviation)

    def cdf(self, amount_mm: Floats) -> Floats:
        return 1 - self.exceedance(amount_mm)

    def crps_mm(self, amount_mm: Floats) -> Floats:
        quantiles_mm = _amount_mm(self.mean[:, None] + self.deviation[:, None] * ndtri(_LEVELS))
        return np.asarray(scoringrules.crps_quantile(amount_mm, quantiles_mm, _LEVELS))


class Kriging:
    def forecast(self, question: Question) -> SquaredNormal:
        mean, covariance = condition(question)
        return SquaredNormal(mean, np.sqrt(covariance.diagonal()))

    def members_mm(self, question: Question, count: int, seed: int) -> Floats:
        mean, covariance = condition(question)
        noise = np.random.default_rng(seed).standard_normal((count, len(mean)))
        return _amount_mm(mean + noise @ cholesky(covariance))


@dataclass(frozen=True)
class Fit:
    """One covariance, and the gauges whitened by it: there, the trend is plain least squares."""

    range_km: float
    nugget: float
    sill_mm: float
    log_likelihood: float
    whitener: Floats
    """The lower Cholesky factor of the gauges' correlation."""
    white_drift: Floats
    white_residual: Floats
    slopes: Floats
    slope_covariance: Floats


def fit(question: Question) -> Fit:
    """Return the covariance under which the given gauges are likeliest."""
    given = question.given
    if len(given) + len(question.asked) > MAX_GAUGES:
        raise TooLarge(f"Kriging takes at most {MAX_GAUGES:,} gauges a day. Score one region.")
    places_km = _places_km(question, given)
    distance_km = cdist(places_km, places_km)
    columns = np.column_stack([np.sqrt(given.amount_mm), _drift(question, given)])
    fits = (
        _fit_one(correlation, columns, range_km, nugget)
        for range_km in RANGES_KM
        for correlation in [np.exp(-distance_km / range_km)]
        for nugget in NUGGETS
    )
    return max(fits, key=lambda each: each.log_likelihood)


def condition(question: Question) -> tuple[Floats, Floats]:
    """Return the mean and the covariance of the root at the places asked for."""
    best = fit(question)
    given_km, asked_km = _places_km(question, question.given), _places_km(question, question.asked)
    across = np.exp(-cdist(given_km, asked_km) / best.range_km)
    white_across = solve_triangular(best.whitener, across, lower=True)
    drift = _drift(question, question.asked)
    mean = drift @ best.slopes + best.white_residual @ white_across

    correlation = np.exp(-cdist(asked_km, asked_km) / best.range_km)
    correlation[np.diag_indices_from(correlation)] += best.nugget
    correlation -= white_across.T @ white_across
    # The trend was estimated too, and its error matters where the gauges do not make up for it.
    lever = drift - white_across.T @ best.white_drift
    return mean, best.sill_mm * (correlation + lever @ best.slope_covariance @ lever.T)


def _fit_one(correlation: Floats, columns: Floats, range_km: float, nugget: float) -> Fit:
    count = len(columns)
    whitener = cholesky(correlation + nugget * np.identity(count), lower=True)
    white = solve_triangular(whitener, columns, lower=True)
    root, drift = white[:, 0], white[:, 1:]
    information = drift.T @ drift
    information[1:, 1:] += SLOPE_PRECISION
    slope_covariance = np.linalg.inv(information)
    slopes = slope_covariance @ (root @ drift)
    residual = root - drift @ slopes
    sill_mm = max(float(np.mean(residual**2)), MIN_SILL_MM)
    log_likelihood = -np.log(np.sqrt(sill_mm) * whitener.diagonal()).sum()
    return Fit(
        range_km,
        nugget,
        sill_mm,
        log_likelihood,
        whitener,
        drift,
        residual,
        slopes,
        slope_covariance,
    )


def _places_km(question: Question, places: Gauges | Points) -> Floats:
    known_m = question.given.elevation_m[~np.isnan(question.given.elevation_m)]
    if not len(known_m):
        return places.xy_km
    height_m = np.nan_to_num(places.elevation_m, nan=np.median(known_m))
    return np.column_stack([places.xy_km, height_m * KM_PER_M_OF_HEIGHT])


def _drift(question: Question, places: Gauges | Points) -> Floats:
    constant, background = np.ones((len(places), 1)), question.background
    if background is None:
        return constant
    _, nearest = KDTree(background.xy_km).query(places.xy_km)
    return np.column_stack([constant, np.sqrt(background.amount_mm[nearest])])


def _amount_mm(root: Floats) -> Floats:
    return np.where(root > _DRY_ROOT, root**2, 0)
