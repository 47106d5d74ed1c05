"""One stored point as JSON, quickly enough for a server's event loop.

The bytes are those that the JSON format writes for `StoredDay.points`. Building that dataset
would take many times longer than all the rest of the request.
"""

import numpy as np

from nordrain.fields import FIELDS
from nordrain.formats.contents import round_significant
from nordrain.formats.json import dumps
from nordrain.geography import projection
from nordrain.options import Options
from nordrain.stored.day import StoredDay
from nordrain.stored.fields import derive, for_points


def point_json(day: StoredDay, lat: float, lon: float, options: Options) -> bytes:
    """Raises NotCovered."""
    coverage, options = day.summary.coverage, for_points(options)
    x_m, y_m = projection.transformer().transform(lon, lat)
    parameters = day.sample(x_m / 1000, y_m / 1000)
    if np.isnan(parameters[0]):
        raise coverage.refusal(lat, lon)
    fields = derive(parameters[:, None], options)
    rounded = iter(round_significant(np.concatenate(list(fields.values()))).ravel())
    point: dict[str, object] = {"lat": lat, "lon": lon, "elevation_m": None}
    for name, layers in fields.items():
        point[name] = [next(rounded) for _ in layers] if FIELDS[name].layer else next(rounded)

    answer = {**day.summary.attrs, "resolution_km": coverage.resolution_km}
    if "quantiles_mm" in fields:
        answer["quantiles"] = options.quantiles
    if "exceedance" in fields:
        answer["thresholds_mm"] = options.thresholds_mm
    return dumps(answer | {"points": [point]})
