"""GeoJSON as ids and polygons, in the coordinates that it was written in."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError

from nordrain.errors import Fault, InvalidInput, TooLarge
from nordrain.gauges.files import MAX_FILE_BYTES
from nordrain.gauges.table import show
from nordrain.limits import Limits

ID_PROPERTIES = ("id", "name")
_POLYGONAL = ("Polygon", "MultiPolygon")
# Only a code is passed on to PROJ, whose other notations can name files.
_EPSG_CODE = re.compile(r"EPSG(?::[\d.]*:|/\d+/|:)(\d{4,6})", re.IGNORECASE)
_SAVE_AS_GEOJSON = "Save the polygons as GeoJSON, in UTF-8."


@dataclass(frozen=True)
class Feature:
    index: int
    id: str | int | None

    def error(self, text: str) -> InvalidInput:
        named = "" if self.id is None else f" (id {show(self.id)})"
        return bad_areas(f"areas[{self.index}]{named} {text}", self.index)


def bad_areas(message: str, row: int | None = None) -> InvalidInput:
    return InvalidInput(message, [Fault(message, "areas", row)])


def load(source: bytes | str | Path, limits: Limits) -> Any:
    """Parse a file's bytes, or the file at a path."""
    try:
        if isinstance(source, str | Path):
            with Path(source).open("rb") as file:
                source = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise bad_areas(f"Cannot read {str(source)[:200]!r}: {error.strerror}.") from error
    if len(source) > MAX_FILE_BYTES:
        raise TooLarge(f"The areas are over the limit of {MAX_FILE_BYTES >> 20} MiB.")
    limits.admit_area_brackets(source.count(b"[") + source.count(b"{"))
    try:
        return json.loads(source)
    except RecursionError:
        raise bad_areas(f"The areas are nested too deeply. {_SAVE_AS_GEOJSON}") from None
    except ValueError as error:
        raise bad_areas(f"The areas are not JSON ({error}). {_SAVE_AS_GEOJSON}") from None


def polygons_in(
    source: object, id_property: str | None, limits: Limits
) -> dict[Feature, shapely.Geometry]:
    """Return each feature's polygon or multipolygon, which may yet be invalid."""
    items = _items(source)
    limits.admit_area_count(len(items))
    found, vertices = {}, 0
    for index, item in enumerate(map(_as_geojson, items)):
        if not isinstance(item, Mapping):
            raise Feature(index, None).error(f"is {show(item)}. Give a GeoJSON Feature.")
        feature = Feature(index, _id(item, index, id_property))
        try:
            polygons = _coordinates(_as_geojson(item.get("geometry", item)), feature)
            vertices += sum(len(ring) for rings in polygons for ring in rings)
            limits.admit_area_vertices(vertices)
            parts = [_polygon(rings) for rings in polygons]
        except (InvalidInput, TooLarge):
            raise
        except (LookupError, OverflowError, TypeError, ValueError):
            raise feature.error(
                "has bad coordinates. A Polygon is a list of rings, each a list of at least three "
                "[longitude, latitude] in numbers, and a MultiPolygon is a list of those."
            ) from None
        found[feature] = parts[0] if len(parts) == 1 else shapely.MultiPolygon(parts)
    return found


def crs_of(source: object) -> CRS:
    """Follow the `crs` member of GeoJSON before RFC 7946, or a GeoDataFrame's attribute."""
    crs = source.get("crs") if isinstance(source, Mapping) else getattr(source, "crs", None)
    match crs:
        case None:
            name = "CRS84"
        case {"properties": {"name": str(name)}} | str(name):
            pass
        case {"properties": {"code": int(code)}}:
            name = f"EPSG:{code}"
        case _:
            name = crs.to_string() if isinstance(crs, CRS) else ""
    epsg = _EPSG_CODE.search("EPSG:4326" if name.endswith(("CRS84", "CRS84h")) else name[:200])
    try:
        found = CRS.from_epsg(epsg[1]).to_2d() if epsg else None
    except CRSError:
        found = None
    if found is None or not (found.is_geographic or found.is_projected):
        raise bad_areas(
            f"The areas' crs, {show(name or crs)}, is not the EPSG code of a map's coordinates. "
            "Save them in EPSG:4326."
        )
    return found


def _as_geojson(source: object) -> Any:
    return getattr(source, "__geo_interface__", source)


def _items(source: object) -> Sequence[object]:
    match _as_geojson(source):
        case {"features": [*items]} | [*items]:
            if not items:
                raise bad_areas("There are no areas. Give at least one polygon.")
            return items
        case {"type": str(kind)} as single if kind not in ("FeatureCollection", "Topology"):
            return [single]
    cure = " Read a file with read_areas." if isinstance(source, str | Path) else ""
    raise bad_areas(
        f"areas is {show(source)}, not a GeoJSON FeatureCollection, Feature or polygon.{cure}"
    )


def _id(item: Mapping[str, Any], index: int, id_property: str | None) -> str | int | None:
    properties = item.get("properties")
    properties = properties if isinstance(properties, Mapping) else {}
    if id_property is None:
        folded = {str(key).lower(): value for key, value in properties.items()} | {**properties}
        candidates = [item.get("id"), *map(folded.get, ID_PROPERTIES)]
        # GeoPandas fills the feature's own id with its row number, as text.
        if isinstance(candidates[0], str) and candidates[0].isdecimal():
            candidates.insert(0, folded.get("id"))
    elif id_property in properties:
        candidates = [properties[id_property]]
    else:
        known = ", ".join(map(show, list(properties)[:30])) or "none"
        raise Feature(index, None).error(f"has no property {show(id_property)}. It has {known}.")

    # pandas writes a missing value as NaN, and whole numbers beside one as floats.
    given = next((value for value in candidates if value is not None and value == value), None)
    match given.item() if isinstance(given, np.generic) else given:
        case None:
            return None
        case int() | float() as number if not isinstance(number, bool):
            return int(number) if abs(number) < 2**63 and number % 1 == 0 else str(number)
        case str(text) if not re.search("[\ud800-\udfff]", text):
            return text
    raise Feature(index, None).error(f"has {show(given)} as its id. Give text or a number.")


def _coordinates(geometry: Any, feature: Feature) -> list[Any]:
    """Return the rings of each polygon. Clipping in a GIS leaves stray lines in collections."""
    kind = geometry.get("type") if isinstance(geometry, Mapping) else None
    polygons: list[Any] = []
    for member in geometry["geometries"] if kind == "GeometryCollection" else [geometry]:
        if isinstance(member, Mapping) and member.get("type") in _POLYGONAL:
            coordinates = member["coordinates"]
            polygons += [coordinates] if member["type"] == "Polygon" else coordinates
    if polygons := [rings for rings in polygons if len(rings)]:
        return polygons
    what = "no GeoJSON geometry" if kind in (None, "Feature") else f"no polygon in its {show(kind)}"
    raise feature.error(f"has {what}. Give it a Polygon or MultiPolygon, or remove it.")


def _polygon(rings: Sequence[Any]) -> shapely.Polygon:
    shell, *holes = (np.array([(x, y) for x, y, *_ in ring], float) for ring in rings)
    if not all(ring.ndim == 2 and np.isfinite(ring).all() for ring in (shell, *holes)):
        raise ValueError("not pairs of numbers")
    return shapely.Polygon(shell, holes)
