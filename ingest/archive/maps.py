"""The store of daily maps, which leaves out the digits that mean nothing."""

import datetime as dt
from collections.abc import Mapping
from typing import Any

import xarray as xr
from zarr.codecs import BloscCodec

from ingest.archive.store import DayStore
from nordrain.rounding import to_significant_bits

# Means, quantiles and exceedances then stay within 0.1%. The wet probability is kept whole,
# because a quantile just above the dry share magnifies any error in it without bound.
SIGNIFICANT_BITS = {"gamma_shape": 16, "gamma_scale_mm": 16, "nearest_gauge_km": 12}


class MapDays(DayStore):
    # Shuffled bytes suit smooth fields. They would not suit NGCD's repeated steps of 0.1 mm.
    _codec = BloscCodec(cname="zstd", clevel=5, shuffle="shuffle")

    def publish(self, date: dt.date, dataset: xr.Dataset, info: Mapping[str, Any]) -> None:
        rounded = {
            name: dataset[name].copy(data=to_significant_bits(dataset[name], bits))
            for name, bits in SIGNIFICANT_BITS.items()
            if name in dataset
        }
        super().publish(date, dataset.assign(rounded), info)
