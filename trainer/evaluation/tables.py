"""An evaluation in words and tables, the same for the terminal and the HTML report."""

import math
import textwrap
from dataclasses import dataclass

import pandas as pd

from trainer.evaluation.bootstrap import CONFIDENCE, MIN_DAYS, Estimate
from trainer.evaluation.cases import AREA_GAUGES, FOLDS, MEMBERS, THRESHOLDS_MM
from trainer.evaluation.run import Evaluation
from trainer.evaluation.summary import INVERSE_DISTANCE, KRIGING, MODEL, Group

MEASURES = {
    "crps_mm": ("CRPS, mm", ".3f"),
    "crps_over_kriging": ("CRPS over kriging's", ".3f"),
    "mae_mm": ("MAE of the median, mm", ".3f"),
    "brier": ("Brier score, wet or dry", ".4f"),
    "inside_90": ("Inside the 90% interval", ".1%"),
    "observed_over_predicted_10_mm": ("Observed / predicted, >10 mm", ".2f"),
    "observed_over_predicted_30_mm": ("Observed / predicted, >30 mm", ".2f"),
}
STRATA = {
    "season": "The month in which the day ends.",
    "density": "The distance to the nearest gauge that was given.",
    "height": "The gauge's height, or else the terrain's.",
    "intensity": "The amount that inverse distance expects from the neighbours, not the reading.",
}


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    table: pd.DataFrame


def introduction(evaluation: Evaluation) -> list[str]:
    dates, seen = evaluation.dates, evaluation.days_trained_on
    inputs = "with a background" if evaluation.background else "from gauges alone"
    intervals = f"Brackets hold {CONFIDENCE:.0%} intervals, from a bootstrap over days."
    lines = [
        f"{evaluation.model} on {evaluation.source}, {inputs}. "
        f"Days: {len(dates):,}, from {dates[0]} to {dates[-1]}.",
        "Lower CRPS, MAE and Brier scores are better. "
        + (intervals if len(dates) >= MIN_DAYS else f"Intervals need {MIN_DAYS} days."),
    ]
    if seen:
        lines.append(f"The model was trained on {seen:,} of these dates, which may flatter it.")
    return lines


def overall(evaluation: Evaluation) -> list[Section]:
    points, areas = evaluation.points, evaluation.areas
    heavy = " and ".join(
        f"{evaluation.counts[mm][MODEL].observed:,} above {mm} mm" for mm in THRESHOLDS_MM[1:]
    )
    note = f"{points.cases:,} readings, held out in {FOLDS} folds a day, with {heavy}."
    at_gauges = Section("At gauges", note, _by_measure(points))
    if areas is None:
        note = "Not scored: no day has enough gauges and rain."
        return [at_gauges, Section("Over areas", note, pd.DataFrame())]
    note = (
        f"{areas.cases:,} means of {AREA_GAUGES} neighbouring gauges, from {MEMBERS} members, "
        f"given each third of the gauges in turn. Rainy days: {areas.days:,}."
    )
    return [at_gauges, Section("Over areas", note, _by_measure(areas))]


def by_stratum(evaluation: Evaluation) -> list[Section]:
    return [
        Section(f"By {name}", STRATA[name], _by_class(groups))
        for name, groups in evaluation.strata.items()
    ]


def as_text(evaluation: Evaluation) -> str:
    blocks = ["\n".join(introduction(evaluation))]
    for section in overall(evaluation) + by_stratum(evaluation):
        heading = textwrap.fill(f"{section.title}. {section.note}", 110)
        blocks.append(heading if section.table.empty else f"{heading}\n{section.table.to_string()}")
    return "\n\n".join(blocks)


def _by_measure(group: Group) -> pd.DataFrame:
    return pd.DataFrame(
        {
            method: {
                title: _cell(scores[measure], layout)
                for measure, (title, layout) in MEASURES.items()
                if measure in scores
            }
            for method, scores in group.scores.items()
        }
    )


def _by_class(groups: dict[str, Group]) -> pd.DataFrame:
    def row(group: Group) -> dict[str, str]:
        model, kriging, inverse = (
            group.scores[name] for name in (MODEL, KRIGING, INVERSE_DISTANCE)
        )
        return {
            "readings": f"{group.cases:,}",
            "CRPS, mm": f"{model['crps_mm'].value:.3f}",
            "kriging's": f"{kriging['crps_mm'].value:.3f}",
            "inv. distance's": f"{inverse['crps_mm'].value:.3f}",
            "over kriging's": _cell(model["crps_over_kriging"], ".3f"),
            "inside 90%": _cell(model["inside_90"], ".1%"),
        }

    return pd.DataFrame({label: row(group) for label, group in groups.items()}).T


def _cell(estimate: Estimate, layout: str) -> str:
    if math.isnan(estimate.value):
        return "-"
    if math.isnan(estimate.low) or estimate.low == estimate.high:
        return format(estimate.value, layout)
    return f"{estimate.value:{layout}} [{estimate.low:{layout}}, {estimate.high:{layout}}]"
