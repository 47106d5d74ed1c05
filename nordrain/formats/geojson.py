"""GeoJSON (RFC 7946). Properties are flat, so that a GIS can colour a map by any of them."""

from collections.abc import Iterator

import numpy as np
import orjson
import shapely
import xarray as xr

from nordrain.formats import table
from nordrain.formats.contents import about
from nordrain.formats.json import dumps


def write(dataset: xr.Dataset) -> bytes:
    columns = table.flat(dataset)
    geometries = _outlines(dataset) if "geometry" in dataset else _points(columns)
    # Each feature becomes bytes at once: as a dictionary it takes several times the room.
    features = b",".join(map(_feature, geometries, table.records(columns)))
    # Older GeoJSON gave `crs` a meaning, which readers still honour.
    members = {name: value for name, value in about(dataset).items() if name != "crs"}
    return dumps(
        {"type": "FeatureCollection", **members, "features": orjson.Fragment(b"[%s]" % features)}
    )


def _feature(geometry: object, properties: dict[str, object]) -> bytearray:
    label = {} if properties.get("id") is None else {"id": properties["id"]}
    # The copy drops the spare kilobytes that orjson leaves at the end of its buffer.
    return bytearray(
        dumps({"type": "Feature", **label, "geometry": geometry, "properties": properties})
    )


def _outlines(areas: xr.Dataset) -> Iterator[orjson.Fragment]:
    # The standard wants outer rings to run anticlockwise.
    outlines = shapely.orient_polygons(areas["geometry"].values)
    return map(orjson.Fragment, shapely.to_geojson(outlines))


def _points(columns: table.Columns) -> Iterator[dict[str, object] | None]:
    lon_lat = np.stack([columns["lon"], columns["lat"]], axis=-1)
    for place, is_known in zip(lon_lat, np.isfinite(lon_lat).all(axis=1), strict=True):
        yield {"type": "Point", "coordinates": place} if is_known else None
