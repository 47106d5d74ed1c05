"""Pictures of an experiment's figures."""

import io
import math
from collections import defaultdict
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trainer.evaluation.plots import COLOURS, KRIGING, MODEL


def scores(figures: dict[str, Any]) -> bytes:
    figure, panels = _panels(len(figures["panels"]))
    for axes, panel in zip(panels, figures["panels"], strict=True):
        names, rows = list(panel["scores"]), panel["scores"].values()
        values, lows, highs = ([row[key] for row in rows] for key in ("value", "low", "high"))
        axes.plot(values, names, "o", color=COLOURS[MODEL], label="here, with 95% interval")
        axes.hlines(range(len(names)), lows, highs, color=COLOURS[MODEL])
        if paper := panel["paper"]:
            axes.plot(list(paper.values()), list(paper), "x", color=COLOURS[KRIGING], label="paper")
        axes.set_title(panel["title"], wrap=True)
        axes.set(xlabel=panel["measure"], ylim=(len(names) - 0.5, -0.5))
    entries = max((axes.get_legend_handles_labels() for axes in panels), key=lambda e: len(e[1]))
    figure.legend(*entries, loc="outside lower center", ncols=2, frameon=False)
    return _as_png(figure)


def curves(figures: dict[str, Any]) -> bytes:
    """Runs whose names share the part before the colon share a panel."""
    groups: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, run in figures["runs"].items():
        group, _, model = name.partition(": ")
        groups[group][model] = run["curve"]
    figure, panels = _panels(len(groups))
    for axes, (group, runs) in zip(panels, groups.items(), strict=True):
        for model, rows in runs.items():
            axes.plot([r["step"] for r in rows], [r["score"] for r in rows], ".-", label=model)
        axes.set(title=group, xlabel="step", ylabel="validation score")
        axes.legend(frameon=False, fontsize="small")
    return _as_png(figure)


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(1.5 + 4 * columns, 2.8 * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _as_png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=90)
    return content.getvalue()
