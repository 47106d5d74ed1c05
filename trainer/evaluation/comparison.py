"""Two models on the same held-out gauges, on days that neither was trained on."""

from dataclasses import dataclass

import pandas as pd

from nordrain.downscaler import Downscaler
from trainer.evaluation.bootstrap import Estimate, ratio
from trainer.evaluation.cases import one_thread, point_cases
from trainer.evaluation.days import MIN_GAUGES, CannotScore, Source, trained_on
from trainer.evaluation.methods import Network
from trainer.evaluation.summary import by_method

MIN_DAYS = 10
MAX_DAYS = 60


@dataclass(frozen=True)
class Comparison:
    days: int
    candidate_crps_mm: float
    current_crps_mm: float
    ratio: Estimate
    """The candidate's CRPS over the current model's."""


def compare(candidate: Downscaler, current: Downscaler, source: Source) -> Comparison:
    """Raises CannotScore if too few days can tell the two apart."""
    models = (candidate, current)
    unseen = source.where(
        lambda date: not any(trained_on(model.weights.provenance, date) for model in models)
    )
    days = list(unseen.spread(MAX_DAYS).days(warn=lambda line: None))
    rainy = sum(bool(day.gauges.amount_mm.any()) for day in days)
    if rainy < MIN_DAYS:
        raise CannotScore(
            f"It takes {MIN_DAYS} days that neither model trained on, each with {MIN_GAUGES} "
            f"gauges and some rain, and {source.name} gives {rainy}."
        )
    methods = {model.version: Network(model) for model in models}
    with one_thread():
        rows = by_method(pd.concat(part for day in days for part in point_cases(methods, day)))
    new_mm, old_mm = (rows[model.version].crps_mm for model in models)
    return Comparison(len(days), float(new_mm.mean()), float(old_mm.mean()), ratio(new_mm, old_mm))
