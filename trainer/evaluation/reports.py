"""An evaluation as a file: JSON, or one HTML page that needs nothing else."""

import base64
import io
from collections.abc import Callable
from html import escape

import orjson
from matplotlib.figure import Figure

from trainer.evaluation import plots, tables
from trainer.evaluation.run import Evaluation

MAX_WARNINGS_SHOWN = 200

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2530; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2.2rem 0 0; font-size: 1.2rem }
p { margin: .3rem 0 .7rem }
img { width: 100% }
.table { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .7rem; border-bottom: 1px solid #dde2e8; white-space: nowrap;
         text-align: left }
tbody th { font-weight: normal; padding-left: 0 }
"""
_PLOTS = (
    (
        plots.reliability,
        "Reliability",
        "Honest probabilities lie on the diagonal. "
        f"Bins of under {plots.MIN_CASES_IN_BIN} readings are not drawn.",
    ),
    (
        plots.pit,
        "Probability integral transform",
        "Honest distributions give a flat histogram. A U means too narrow, a hump too wide.",
    ),
    (plots.skill, "Where the model gains", "Under the line, the model is better than kriging."),
)


def as_json(evaluation: Evaluation) -> bytes:
    options = orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS | orjson.OPT_APPEND_NEWLINE
    return orjson.dumps(evaluation, option=options)


def as_html(evaluation: Evaluation) -> bytes:
    title = escape(f"nordrain on {evaluation.source}")
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1>",
        *(f"<p>{escape(line)}</p>" for line in tables.introduction(evaluation)),
        *map(_table, tables.overall(evaluation)),
        *(_plot(draw(evaluation), heading, note) for draw, heading, note in _PLOTS),
        *map(_table, tables.by_stratum(evaluation)),
        _warnings(evaluation.warnings),
        "</html>\n",
    ]
    return "\n".join(parts).encode()


WRITERS: dict[str, Callable[[Evaluation], bytes]] = {".html": as_html, ".json": as_json}


def _heading(title: str, note: str) -> str:
    return f"<h2>{escape(title)}</h2><p>{escape(note)}</p>"


def _table(section: tables.Section) -> str:
    table = "" if section.table.empty else section.table.to_html(border=0)
    return f'{_heading(section.title, section.note)}<div class="table">{table}</div>'


def _plot(figure: Figure, title: str, note: str) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=160)
    address = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
    return f'{_heading(title, note)}<img alt="{escape(title)}" src="{address}">'


def _warnings(lines: list[str]) -> str:
    if not lines:
        return ""
    items = "".join(f"<li>{escape(line)}</li>" for line in lines[:MAX_WARNINGS_SHOWN])
    shown = f"Show {min(len(lines), MAX_WARNINGS_SHOWN)} of {len(lines):,}"
    return f"<h2>Warnings</h2><details><summary>{shown}</summary><ul>{items}</ul></details>"
