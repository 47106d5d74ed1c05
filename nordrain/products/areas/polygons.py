"""The polygons over which rain is wanted."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
import shapely
from pyproj import CRS, Transformer

from nordrain.gauges.table import DEFAULT_LIMITS, Cells, as_cells
from nordrain.geography import projection
from nordrain.geography.projection import Floats
from nordrain.limits import Limits
from nordrain.products.areas import geojson
from nordrain.products.areas.cover import Cover, cells_around
from nordrain.products.areas.repair import repaired

EARTH_RADIUS_KM = 6371
LONGEST_EDGE_KM = 5
"""An edge is straight in the file's coordinates. At this length it bends under 2 m in ours."""
LEAST_AREA_KM2 = 1e-8


@dataclass(frozen=True, eq=False)
class Areas:
    """Validated polygons, in the order given. Keep it between calls: it remembers its cells."""

    ids: Cells
    """(n,): text, a whole number or None."""
    geometries: Cells
    """(n,): valid shapely polygons or multipolygons, in longitude and latitude."""
    geometries_km: Cells
    """(n,): the same in EPSG:3035."""
    cell_count: int
    """The cells in the boxes round the polygons, which bounds the work that they take."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def area_km2(self) -> Floats:
        return shapely.area(self.geometries_km)

    @cached_property
    def cover(self) -> Cover:
        return Cover.of(self.geometries_km)

    @classmethod
    def from_geojson(
        cls, source: object, *, id_property: str | None = None, limits: Limits = DEFAULT_LIMITS
    ) -> Areas:
        """Validate parsed GeoJSON, anything with `__geo_interface__`, or a list of either.

        An area's id is its property `id_property`; by default, the feature's own id, or else its
        property `id` or `name`. Raises InvalidInput or TooLarge.
        """
        polygons, crs = geojson.polygons_in(source, id_property, limits), geojson.crs_of(source)
        to_lon_lat = Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
        _require_europe(polygons, to_lon_lat, crs)
        unit_km = crs.axis_info[0].unit_conversion_factor
        unit_km *= EARTH_RADIUS_KM if crs.is_geographic else 1 / 1000
        # An outline passes through about one cell for each kilometre of its length.
        outline_cells = int(shapely.length(list(polygons.values())).sum() * unit_km)
        limits.admit_area_cells(outline_cells, members=0)

        valid = as_cells(list(repaired(polygons)))
        bendable = shapely.segmentize(valid, LONGEST_EDGE_KM / unit_km)
        lon_lat = shapely.transform(bendable, to_lon_lat.transform, interleaved=False)
        geometries_km = shapely.transform(lon_lat, lambda xy: projection.project_km(*xy.T[::-1]))
        # Projecting can make the two sides of a sliver cross, and its cells would count in full.
        crossed = ~shapely.is_valid(geometries_km)
        twisted = compress(zip(polygons, geometries_km, strict=True), crossed)
        geometries_km[crossed] = as_cells(list(repaired(dict(twisted))))
        for feature, area_km2 in zip(polygons, shapely.area(geometries_km), strict=True):
            if not area_km2 >= LEAST_AREA_KM2:
                raise feature.error("encloses nothing. Give it an area, or ask for it as a point.")

        cell_count = max(cells_around(geometries_km), outline_cells)
        limits.admit_area_cells(cell_count, members=0)
        geometries = shapely.orient_polygons(valid if crs.equals("EPSG:4326") else lon_lat)
        ids = as_cells([feature.id for feature in polygons])
        return cls(ids, geometries, geometries_km, cell_count)


def read_areas(
    source: bytes | str | Path, *, id_property: str | None = None, limits: Limits = DEFAULT_LIMITS
) -> Areas:
    """Read a GeoJSON file, given as its bytes or its path. See `Areas.from_geojson`."""
    return Areas.from_geojson(geojson.load(source, limits), id_property=id_property, limits=limits)


def _require_europe(
    polygons: Mapping[geojson.Feature, shapely.Geometry], to_lon_lat: Transformer, crs: CRS
) -> None:
    xy, owner = shapely.get_coordinates(list(polygons.values()), return_index=True)
    lon, lat = to_lon_lat.transform(*xy.T)
    outside = np.flatnonzero(~projection.in_europe(lat, lon))
    if not len(outside):
        return
    x, y = xy[outside[0]]
    if projection.in_europe(*to_lon_lat.transform(y, x)[::-1]):
        cure = "The two look swapped: GeoJSON puts longitude, or easting, first."
    elif crs.is_geographic and max(abs(x), abs(y)) > 360:
        cure = (
            "That looks like metres, not degrees. Save the areas in EPSG:4326, or name their "
            'projection, as in "crs": {"type": "name", "properties": {"name": "EPSG:25833"}}.'
        )
    else:
        cure = f"Check that the coordinates are in {crs.name}."
    feature = list(polygons)[owner[outside[0]]]
    raise feature.error(f"has the vertex [{x:.9g}, {y:.9g}], which is outside Europe. {cure}")
