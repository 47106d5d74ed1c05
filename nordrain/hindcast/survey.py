"""A first pass over every day, so that bad input stops a hindcast at its start."""

import datetime as dt
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from nordrain.errors import InvalidInput
from nordrain.gauges.batches import naming
from nordrain.gauges.table import MAX_FAULTS_IN_MESSAGE
from nordrain.geography.grid import Extent
from nordrain.hindcast.record import Day, Record


@dataclass(frozen=True)
class Survey:
    first: Day
    """The first day that has gauges."""
    bbox: Extent
    """The gauges of all days, plus a margin."""
    credits: tuple[str, ...]
    checksum: str
    """Of all that the output takes from the input."""


def survey(record: Record, dates: Iterable[dt.date]) -> Survey:
    """`dates` is the record's span, which a caller may be counting."""
    digest = hashlib.sha256(repr(record.warnings).encode())
    first, credits, reasons = None, dict[str, None](), list[str]()
    low, high = np.full(2, np.inf), np.full(2, -np.inf)
    for date in dates:
        with naming(str(date)):
            day = record.day(date)
        gauges = day.gauges
        digest.update(f"{date} {gauges.warnings} {gauges.credits}".encode())
        height_m = np.nan_to_num(gauges.elevation_m, nan=np.inf)  # NaN has many bit patterns
        digest.update(np.c_[gauges.xy_km, gauges.amount_mm, height_m].tobytes())
        if day.background:
            digest.update(np.c_[day.background.xy_km, day.background.amount_mm].tobytes())
        if len(gauges):
            first = first or day
            credits |= dict.fromkeys(gauges.credits)
            low, high = np.minimum(low, gauges.xy_km.min(0)), np.maximum(high, gauges.xy_km.max(0))
        else:
            reasons = [*reasons, *gauges.warnings][:MAX_FAULTS_IN_MESSAGE]
    if first is None:
        raise InvalidInput("\n".join([f"No day of {record.span} has a usable gauge.", *reasons]))
    return Survey(first, Extent.around(np.stack([low, high])), tuple(credits), digest.hexdigest())
