"""The report's figures. Only matplotlib's objects are used, never pyplot or global settings."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trainer.evaluation.bootstrap import Estimate
from trainer.evaluation.run import Evaluation
from trainer.evaluation.summary import KRIGING, MODEL, PIT_EDGES

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {MODEL: "#0072b2", KRIGING: "#d55e00"}
MARKERS = {MODEL: "o", KRIGING: "s"}
IDEAL: dict[str, Any] = {"color": "0.45", "linewidth": 1, "linestyle": "--"}
MIN_CASES_IN_BIN = 10


def skill(evaluation: Evaluation) -> Figure:
    figure, panels = _panels(len(evaluation.strata))
    for axes, (name, groups) in zip(panels, evaluation.strata.items(), strict=True):
        ratios = [group.scores[MODEL]["crps_over_kriging"] for group in groups.values()]
        _draw(axes, range(len(ratios)), ratios, MODEL)
        axes.set_xticks(range(len(ratios)), list(groups), rotation=35, ha="right")
        axes.set(title=f"By {name}", xlim=(-0.5, len(ratios) - 0.5))
        axes.axhline(1, **IDEAL)
    panels[0].set_ylabel("Model's CRPS over kriging's")
    return figure


def reliability(evaluation: Evaluation) -> Figure:
    figure, panels = _panels(len(evaluation.reliability))
    for axes, (mm, methods) in zip(panels, evaluation.reliability.items(), strict=True):
        for method, bins in methods.items():
            full = [each for each in bins if each.cases >= MIN_CASES_IN_BIN]
            _draw(axes, [each.predicted for each in full], [each.observed for each in full], method)
        axes.plot([0, 1], [0, 1], **IDEAL)
        event = f"Above {mm} mm" if mm else "Wet"
        observed = evaluation.counts[mm][MODEL].observed
        axes.set(title=f"{event} ({observed:,} observed)", xlabel="Predicted probability")
    panels[0].set_ylabel("Observed share")
    panels[0].legend(frameon=False)
    return figure


def pit(evaluation: Evaluation) -> Figure:
    figure, panels = _panels(len(evaluation.pit))
    centres, width = (PIT_EDGES[1:] + PIT_EDGES[:-1]) / 2, PIT_EDGES[1]
    for axes, (method, shares) in zip(panels, evaluation.pit.items(), strict=True):
        heights = [share.value for share in shares]
        axes.bar(centres, heights, width * 0.94, color=COLOURS[method], alpha=0.35)
        _draw(axes, centres.tolist(), shares, method)
        axes.axhline(width, **IDEAL)
        axes.set(title=method.capitalize(), xlabel="Rank of the reading in its distribution")
    panels[0].set_ylabel("Share of readings")
    return figure


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(10.5, 3.4), layout="constrained")
    panels = list(figure.subplots(1, count, sharey=True))
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _draw(axes: Axes, places: Sequence[float], estimates: list[Estimate], method: str) -> None:
    lows, highs = [each.low for each in estimates], [each.high for each in estimates]
    axes.vlines(places, lows, highs, color=COLOURS[method], linewidth=1.2)
    values = [each.value for each in estimates]
    axes.plot(places, values, MARKERS[method], color=COLOURS[method], markersize=5, label=method)
