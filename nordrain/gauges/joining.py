"""Several sets of one day's gauges as one, such as a caller's own beside the public ones."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from nordrain.gauges.dates import bad_date
from nordrain.gauges.merging import Indices, find_groups, merge_warnings
from nordrain.gauges.observations import Gauges, gauge_schema
from nordrain.gauges.rows import LEFT_OUT, GaugeRows
from nordrain.gauges.table import DEFAULT_LIMITS, show
from nordrain.geography.projection import unproject
from nordrain.limits import Limits


def join_gauges(parts: Mapping[str, Gauges], *, limits: Limits = DEFAULT_LIMITS) -> Gauges:
    """Average and list gauges within 100 m, and keep every part's rows, credits and warnings.

    A part's key names it in messages, as in "the stored day". Its rows follow those of the part
    before. Raises InvalidInput if the parts' dates differ, or TooLarge.
    """
    sets = list(parts.values())
    if len(sets) == 1:
        return sets[0]
    dates = {gauges.date: name for name, gauges in parts.items() if gauges.date}
    if len(dates) > 1:
        held = " and ".join(f"{date} in {name}" for date, name in list(dates.items())[:2])
        raise bad_date(f"The gauges are from different days: {held}. Give those of one day.")
    gauge_schema(limits).check_rows_of_one_date(sum(map(len, sets)))

    groups = find_groups(np.concatenate([gauges.xy_km for gauges in sets]))
    groups_by_part = np.split(groups, np.cumsum([len(gauges) for gauges in sets[:-1]], dtype=int))
    rows = GaugeRows.concatenate(list(map(_regrouped, sets, groups_by_part)))
    members = [(name, index) for name, gauges in parts.items() for index in range(len(gauges))]

    def label(member: int) -> str:
        name, index = members[member]
        return f"{_name_of(parts[name], index)} in {name}"

    warnings = chain(*(gauges.warnings for gauges in sets), merge_warnings(groups, label))
    return replace(
        Gauges.from_rows(rows),
        date=next(iter(dates), None),
        warnings=tuple(warnings),
        credits=tuple(dict.fromkeys(chain(*(gauges.credits for gauges in sets)))),
    )


def _regrouped(gauges: Gauges, groups: Indices) -> GaugeRows:
    rows = gauges.rows
    return replace(rows, gauge=np.append(groups, LEFT_OUT)[rows.gauge])


def _name_of(gauges: Gauges, index: int) -> str:
    if gauges.ids is not None and gauges.ids[index] is not None:
        return f"gauge {show(gauges.ids[index])}"
    lat, lon = unproject(gauges.xy_km[index])
    return f"the gauge at lat {lat:g}, lon {lon:g}"
