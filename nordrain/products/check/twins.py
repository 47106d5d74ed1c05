"""Readings from one place, which a map would average whether they agree or not."""

import numpy as np
import pandas as pd

from nordrain.gauges.merging import Indices
from nordrain.geography.projection import Floats

SLACK_MM = 1.0
SLACK_SHARE = 1 / 3
"""Of the larger reading. Wind can take this much from one of two sound gauges."""


def contradicting_mm(amount_mm: Floats, gauge: Indices, doubt: Floats) -> Floats:
    """Return the reading that contradicts each one at its own place, or NaN if none does.

    The place's middle reading is believed, and of two middle ones that with the least doubt.
    Where doubt is NaN, nothing can settle a quarrel, and every side is contradicted.
    """
    readings = pd.DataFrame({"mm": amount_mm, "doubt": doubt})
    by_place = readings.mm.groupby(gauge)
    low_mm, high_mm = by_place.transform("min"), by_place.transform("max")
    furthest_mm = low_mm.where(amount_mm - low_mm > high_mm - amount_mm, high_mm)

    rank = by_place.rank(method="first") - (by_place.transform("size") + 1) / 2
    ranked = readings.assign(off_middle=rank.abs()).sort_values(["off_middle", "doubt", "mm"])
    believed_mm = ranked.mm.groupby(gauge[ranked.index]).transform("first").sort_index()

    other_mm = np.where(np.isnan(doubt), furthest_mm, believed_mm)
    slack_mm = np.maximum(SLACK_MM, SLACK_SHARE * np.maximum(amount_mm, other_mm))
    return np.where(np.abs(amount_mm - other_mm) > slack_mm, other_mm, np.nan)
