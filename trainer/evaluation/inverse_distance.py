"""The baseline that most users have today: one value a place, and no spread."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from nordrain.gauges.merging import MERGE_RADIUS_KM
from nordrain.gauges.observations import WET_THRESHOLD_MM
from nordrain.geography.projection import Floats
from trainer.evaluation.methods import Question

NEIGHBOURS = 8
POWER = 2


@dataclass(frozen=True)
class SingleValue:
    value_mm: Floats

    def median_mm(self) -> Floats:
        return self.value_mm

    def exceedance(self, threshold_mm: float) -> Floats:
        return (self.value_mm > threshold_mm).astype(np.float64)

    def cdf(self, amount_mm: Floats) -> Floats:
        return np.full(len(amount_mm), np.nan)

    def crps_mm(self, amount_mm: Floats) -> Floats:
        return np.abs(self.value_mm - amount_mm)


class InverseDistance:
    """Uses neither heights nor the background."""

    def forecast(self, question: Question) -> SingleValue:
        given = question.given
        ranks = range(1, min(NEIGHBOURS, len(given)) + 1)
        distance_km, nearest = KDTree(given.xy_km).query(question.asked.xy_km, k=list(ranks))
        weights = np.maximum(distance_km, MERGE_RADIUS_KM) ** -POWER
        value_mm = np.average(given.amount_mm[nearest], axis=1, weights=weights)
        return SingleValue(np.where(value_mm < WET_THRESHOLD_MM / 2, 0, value_mm))

    def members_mm(self, question: Question, count: int, seed: int) -> Floats:
        return np.tile(self.forecast(question).value_mm, (count, 1))
