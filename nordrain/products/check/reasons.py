"""Findings as a verdict and a sentence for each reading."""

from collections.abc import Iterator

import numpy as np
import torch

from nordrain.distributions import BernoulliGamma
from nordrain.fields import PARAMETERS
from nordrain.gauges.merging import MERGE_RADIUS_KM
from nordrain.products.check.faults import Fault
from nordrain.products.check.findings import MIN_NEIGHBOURS, REACH_KM, SUSPECT_ODDS, Findings

OK, SUSPECT, UNTESTABLE = "ok", "suspect", "untestable"
LEVELS = (0.05, 0.5, 0.95)

ISOLATED = f"Fewer than {MIN_NEIGHBOURS} other sound gauges are within {REACH_KM} km."
TWINS = (
    f"Disagrees with a gauge within {MERGE_RADIUS_KM * 1000:.0f} m: "
    "it reads {reading} mm, and the other {twin} mm."
)
NEIGHBOURS = "Its neighbours suggest {median} mm (90%: {low} to {high} mm)."
FAULTS = {
    Fault.FALSE_ZERO: "Possible false zero: it reads 0 mm.",
    Fault.TIMES_TEN: "Possible decimal slip (x10): it reads {reading} mm, and {tenth} would fit.",
    Fault.A_TENTH: "Possible decimal slip (/10): it reads {reading} mm, and {tenfold} would fit.",
}
SPIKE = "Possible spike: it reads {reading} mm."
TOO_LOW = "Far too low: it reads {reading} mm."


def explain(findings: Findings) -> Iterator[tuple[str, str]]:
    """Yield each reading's verdict and reason. One that is ok needs no reason."""
    expected = BernoulliGamma(*(torch.tensor(findings.expected[name].data) for name in PARAMETERS))
    # A gauge with no other at all has no prediction, and NaN has no place in the quantile table.
    expected = BernoulliGamma(*(value.nan_to_num(1) for value in vars(expected).values()))
    spans_mm = torch.stack([expected.quantile_mm(level) for level in LEVELS], dim=1).tolist()
    for index, doubt in enumerate(findings.doubt.tolist()):
        if doubt > SUSPECT_ODDS:
            yield SUSPECT, _suspicion(findings, index, spans_mm[index])
        elif np.isnan(doubt):
            yield UNTESTABLE, ISOLATED
        else:
            yield OK, ""


def _suspicion(findings: Findings, index: int, span_mm: list[float]) -> str:
    odds, twin_mm = findings.odds[:, index], findings.twin_mm[index]
    reading_mm, (low_mm, median_mm, high_mm) = findings.amount_mm[index], span_mm
    sentences = []
    if odds.sum() > SUSPECT_ODDS:
        stray = SPIKE if reading_mm > median_mm else TOO_LOW
        sentences.append(FAULTS.get(Fault(int(odds.argmax())), stray))
    if not np.isnan(twin_mm):
        sentences.append(TWINS)
    sentences.append(ISOLATED if np.isnan(odds.sum()) else NEIGHBOURS)
    amounts_mm = {
        "reading": reading_mm,
        "tenth": reading_mm / 10,
        "tenfold": reading_mm * 10,
        "twin": twin_mm,
        "low": low_mm,
        "median": median_mm,
        "high": high_mm,
    }
    return " ".join(sentences).format_map(
        {name: f"{round(mm, 1):g}" for name, mm in amounts_mm.items()}
    )
