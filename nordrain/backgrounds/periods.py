"""Which steps make up a day from 06 UTC to 06 UTC."""

import datetime as dt
from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np
import xarray as xr

from nordrain.backgrounds.refusals import MAX_STEPS, admit, invalid, quoted
from nordrain.backgrounds.spans import STATE_IT, Spans, inferred_spans, stated_spans
from nordrain.backgrounds.steps import Steps
from nordrain.backgrounds.times import DAY, DAY_ENDS, TimeAxis, date_of, end_of, show


@dataclass(frozen=True)
class Period:
    date: dt.date | None
    weights: dict[int, float]
    """The day's amount is the sum of these steps, each times its weight."""
    account: str
    """Tells the user what was done."""


def find_period(
    dataset: xr.Dataset, steps: Steps, time: TimeAxis | None, date: dt.date | None
) -> Period:
    """Without `date`, the file must cover exactly one day."""
    name = quoted(steps.variable.name)
    if time is None:
        if steps.unit.per_s not in (None, DAY * 60):
            raise invalid(f"{name} is a rate without times. Give its times, or the day's amount.")
        return Period(
            None, {0: 1.0}, f"{name} has no time, and was taken as the whole day's amount."
        )
    _check_no_repeats(time)
    stated = stated_spans(dataset, steps, time)
    end = _only_day(time, stated) if date is None else end_of(date)
    spans = stated or inferred_spans(steps, time, end)
    signs = _chain(spans, end)
    if signs is None:
        raise invalid(
            f"{name} does not cover {show(end - DAY)} to {show(end)} UTC. Its steps were read as "
            f"{spans.reading}, and {_lack(spans, end)}. Give the whole day or another date, or, "
            f"if the steps mean something else, {STATE_IT}."
        )
    per_s, lengths_s = steps.unit.per_s, (spans.ends - spans.starts) * 60
    weights: dict[int, float] = {
        step: sign * (lengths_s[step] / per_s if per_s else 1) for step, sign in signs.items()
    }
    account = f"{name} was read as {spans.reading}. The day is {_formula(spans, signs)}."
    return Period(date_of(end), weights, account)


def _check_no_repeats(time: TimeAxis) -> None:
    keys = time.stamps[:, None] if time.bounds is None else time.bounds
    distinct, counts = np.unique(keys, axis=0, return_counts=True)
    if counts.max() > 1:
        repeated = show(distinct[counts.argmax(), -1])
        raise invalid(f"Several steps end at {repeated} UTC. Keep one step for each time.")


def _only_day(time: TimeAxis, stated: Spans | None) -> int:
    if stated:
        first, ends = stated.starts.min(), np.unique(stated.ends)
    else:
        ends = np.sort(time.stamps)
        first = ends[0] - (np.diff(ends).min() if len(ends) > 1 else 0)
        first = first if time.issued is None or len(ends) > 1 else time.issued
    days = ends[(ends % DAY == DAY_ENDS) & (ends - DAY >= first)]
    if len(days) > 1:
        raise invalid(
            f"The grid covers {len(days):,} days, from {date_of(days[0])} to {date_of(days[-1])}. "
            "Give date to pick one."
        )
    if not len(days):
        raise invalid(
            f"The grid covers no whole day from 06 UTC to 06 UTC: {_extent(ends)}. Give the "
            f"whole day, or, if the steps do cover it, {STATE_IT}."
        )
    return int(days[0])


def _chain(spans: Spans, end: int) -> dict[int, int] | None:
    """Return the fewest steps that lead from the day's start to its end, each with its sign.

    A span walked forwards is added, and one walked backwards is subtracted. So amounts, running
    totals, totals that restart and overlapping sums are all the same search.
    """
    near = np.flatnonzero((spans.ends >= end - DAY) & (spans.starts <= end))
    near = near[spans.ends[near] <= end + DAY]
    admit(len(near), 2 * MAX_STEPS, "steps in and after the day", "Sum them to hours first.")
    moves = defaultdict(list)
    for step in near.tolist():
        moves[int(spans.starts[step])].append((int(spans.ends[step]), step, 1))
        moves[int(spans.ends[step])].append((int(spans.starts[step]), step, -1))
    routes: dict[int, dict[int, int]] = {end - DAY: {}}
    queue = deque(routes)
    while queue and end not in routes:
        here = queue.popleft()
        for there, step, sign in moves[here]:
            if there not in routes:
                routes[there] = routes[here] | {step: sign}
                queue.append(there)
    return routes.get(end)


def _lack(spans: Spans, end: int) -> str:
    """Name a time at which the chain breaks."""
    if not ((spans.ends > end - DAY) & (spans.ends <= end)).any():
        return _extent(np.sort(spans.ends))
    ends, here = dict(zip(spans.ends.tolist(), spans.starts.tolist(), strict=True)), end
    while here > end - DAY and ends.get(here, here) < here:
        here = ends[here]
    return f"none ends at {show(max(here, end - DAY))}"


def _extent(ends: np.ndarray) -> str:
    if len(ends) <= 3:
        return f"the only times are {', '.join(map(show, ends))}"
    return f"the times run from {show(ends[0])} to {show(ends[-1])}"


def _formula(spans: Spans, signs: dict[int, int]) -> str:
    added, taken = (sorted(spans.ends[[s for s in signs if signs[s] == of]]) for of in (1, -1))
    less = f", less {_steps(taken)}" if taken else ""
    return _steps(added) + less


def _steps(ends: list[int]) -> str:
    if len(ends) == 1:
        return f"the step that ends {show(ends[0])} UTC"
    return f"the sum of the {len(ends)} steps that end {show(ends[0])} to {show(ends[-1])} UTC"
