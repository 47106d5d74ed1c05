"""CoverageJSON (OGC 21-069). Its domains allow no axis of levels, so each level is a parameter."""

from typing import Any

import numpy as np
import xarray as xr

from nordrain.formats import ROW_DIMS, kind_of, table
from nordrain.formats.contents import Band, about, bands, round_significant
from nordrain.formats.json import dumps

Json = dict[str, Any]

_LON_LAT = {
    "coordinates": ["x", "y"],
    "system": {"type": "GeographicCRS", "id": "http://www.opengis.net/def/crs/OGC/1.3/CRS84"},
}
_EPSG_3035 = {
    "coordinates": ["y", "x"],  # in the order of the system's own axes: northing first
    "system": {"type": "ProjectedCRS", "id": "http://www.opengis.net/def/crs/EPSG/0/3035"},
}
_CALENDAR = {"coordinates": ["t"], "system": {"type": "TemporalRS", "calendar": "Gregorian"}}
_UCUM = "http://www.opengis.net/def/uom/UCUM/"
_TEXTS = {"id": "Id of the point", "model": "Version of the model"}


def write(dataset: xr.Dataset) -> bytes:
    kind = kind_of(dataset)
    if kind == "grid":
        labels, layers = {}, bands(dataset, "y", "x")
        domain, axis_names = _grid(dataset), ["y", "x"]
    else:
        labels, layers = table.labels(dataset), bands(dataset, ROW_DIMS[kind])
        domain, axis_names = (
            (_points(dataset), ["composite"]) if kind == "point" else (_series(labels), ["t"])
        )
    shape = list(layers[0].values.shape)
    if "t" in domain["axes"] and "t" not in axis_names:
        axis_names, shape = ["t", *axis_names], [1, *shape]
    array = {"type": "NdArray", "axisNames": axis_names, "shape": shape}

    parameters, ranges = {}, {}
    for band in layers:
        values = round_significant(band.values).ravel()
        parameters[band.name] = _parameter(band.long_name) | _unit(band)
        ranges[band.name] = array | {"dataType": "float", "values": values}
    for name, long_name in _TEXTS.items():
        texts = [None if text is None else str(text) for text in labels.get(name, ())]
        if any(texts):
            parameters[name] = _parameter(long_name)
            ranges[name] = array | {"dataType": "string", "values": texts}

    # The standard asks that members of one's own have a prefix.
    own = {f"nordrain:{name}": value for name, value in about(dataset).items()}
    return dumps(
        {"type": "Coverage", **own, "domain": domain, "parameters": parameters, "ranges": ranges}
    )


def _grid(grid: xr.Dataset) -> Json:
    axes = {axis: {"values": grid[axis].values.tolist()} for axis in "xy"}
    return _domain("Grid", axes | _day(grid), _EPSG_3035)


def _points(points: xr.Dataset) -> Json:
    lon_lat = np.stack([points["lon"].values, points["lat"].values], axis=-1)
    composite = {"dataType": "tuple", "coordinates": ["x", "y"], "values": lon_lat}
    return _domain("MultiPoint", {"composite": composite} | _day(points), _LON_LAT)


def _series(labels: table.Columns) -> Json:
    place = {"x": {"values": [labels["lon"][0]]}, "y": {"values": [labels["lat"][0]]}}
    days = _time_axis(labels["period_start"].tolist(), labels["period_end"].tolist())
    return _domain("PointSeries", place | days, _LON_LAT)


def _day(dataset: xr.Dataset) -> Json:
    if "period_end" not in dataset.attrs:
        return {}
    return _time_axis([dataset.attrs["period_start"]], [dataset.attrs["period_end"]])


def _time_axis(starts: list[str], ends: list[str]) -> Json:
    bounds = [bound for period in zip(starts, ends, strict=True) for bound in period]
    return {"t": {"values": ends, "bounds": bounds}}


def _domain(domain_type: str, axes: Json, places: Json) -> Json:
    referencing = [places, _CALENDAR] if "t" in axes else [places]
    return {"type": "Domain", "domainType": domain_type, "axes": axes, "referencing": referencing}


def _parameter(long_name: str) -> Json:
    return {"type": "Parameter", "observedProperty": {"label": {"en": long_name}}}


def _unit(band: Band) -> Json:
    return {"unit": {"symbol": {"value": band.units, "type": _UCUM}}}
