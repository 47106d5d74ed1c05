"""What a person sees of a run. No library draws it, since a bare GPU machine has none."""

from __future__ import annotations

import csv
import io
import sys
from pathlib import Path
from typing import Any

from nordrain.files import write_atomically

BAR_WIDTH = 30
CLEAR_LINE = "\r\x1b[K"


def show_progress(done: float, step: int, tasks_per_second: float, seconds: float) -> None:
    if sys.stderr.isatty():
        bar = ("█" * int(done * BAR_WIDTH)).ljust(BAR_WIDTH, "·")
        left_minutes = seconds * (1 - done) / max(done, 1e-9) / 60
        text = f"{bar} {done:4.0%}  step {step}  {tasks_per_second:.0f} tasks/s"
        print(f"{CLEAR_LINE}{text}  {left_minutes:.1f} min left", end="", file=sys.stderr)


def say(text: str) -> None:
    print(CLEAR_LINE * sys.stderr.isatty() + text, file=sys.stderr, flush=True)


def write_curves(path: Path, rows: list[dict[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(path, text.getvalue().encode())
