"""How much better a fault explains a reading than the weather does.

A plain tail probability would spend its false alarms on real showers, and miss most false zeros.
"""

from enum import IntEnum

import numpy as np
import xarray as xr
from scipy import special

from nordrain.fields import PARAMETERS
from nordrain.geography.projection import Floats

STEP_MM = 0.1
"""A reading stands for every amount that rounds to it."""
LEAST_ERROR_MM = 1.0
"""Sound gauges often gain or lose less than this, so it is no sign of a fault."""
STRAY_SCALE_MM = 20.0
"""A reading that has nothing to do with the weather is of about this size, or far larger."""
LEAST_CHANCE = 1e-30


class Fault(IntEnum):
    FALSE_ZERO = 0
    TIMES_TEN = 1
    A_TENTH = 2
    STRAY = 3


def fault_odds(amount_mm: Floats, expected: xr.Dataset) -> Floats:
    """Return (fault, reading): the reading's chance given the fault, over that given none."""
    wet, shape, scale_mm = (expected[name].data.astype(float) for name in PARAMETERS)

    def chance(low_mm: Floats | float, high_mm: Floats | float) -> Floats:
        low, high = low_mm / scale_mm, high_mm / scale_mm
        # Each form keeps its precision in one tail, and rounds to 0 in the other.
        from_below = special.gammainc(shape, high) - special.gammainc(shape, low)
        from_above = special.gammaincc(shape, low) - special.gammaincc(shape, high)
        return wet * np.maximum(from_below, from_above)

    is_wet = amount_mm > 0
    span_mm = np.maximum([amount_mm - STEP_MM / 2, amount_mm + STEP_MM / 2], 0)
    stray_cdf = (span_mm / (span_mm + STRAY_SCALE_MM)) ** 2
    if_faulty = [
        ~is_wet * chance(LEAST_ERROR_MM, np.inf),
        is_wet * chance(*np.maximum(span_mm / 10, STEP_MM)),
        is_wet * chance(*np.maximum(span_mm * 10, LEAST_ERROR_MM)),
        is_wet * (stray_cdf[1] - stray_cdf[0]),
    ]
    if_sound = np.where(is_wet, chance(*span_mm), 1 - wet)
    matters = np.abs(amount_mm - wet * shape * scale_mm) >= LEAST_ERROR_MM
    return matters * np.array(if_faulty) / np.maximum(if_sound, LEAST_CHANCE)
