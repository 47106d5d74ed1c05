"""Build nordrain/assets/outlines.npz from Natural Earth's 1:10 million shapefiles.

FOLDER is usr/share/magics/10m in Debian's libmagics++-data. That edition's land includes the minor
islands, and has the lakes cut out of it. Needs pyshp and shapely.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import shapefile
import shapely
from numpy.typing import NDArray
from shapely.geometry import shape

from nordrain.geography.outlines import ASSET, Line, Outlines
from nordrain.geography.projection import project_km

# Holds every grid in the projection's area of use, with a margin for the picture's frame.
WINDOW_KM = shapely.box(-1500, -700, 9000, 7700)
# Holds that window's land, and is far from the antipode, where shapes turn inside out.
WINDOW_DEGREES = shapely.box(-100, -1, 116, 90)
# The source's vertices are a kilometre or more apart, so this cannot be seen.
TOLERANCE_KM = 0.15
# A larger hole in the land is a sea: the Caspian.
LARGEST_LAKE_KM2 = 100_000


def read_parts(path: Path, keep: Callable[[dict], bool] = lambda record: True) -> NDArray:
    """Return the single polygons or lines of a shapefile, projected, clipped and simplified."""
    with shapefile.Reader(path, encoding="latin-1") as reader:
        # By index: the border file has stale bytes between records, which stop a read in sequence.
        shapes = [
            reader.shape(record.oid, bbox=WINDOW_DEGREES.bounds)
            for record in reader.records()
            if keep(record.as_dict())
        ]
    features = [shape(found) for found in shapes if found and found.points]
    parts = shapely.intersection(shapely.make_valid(features), WINDOW_DEGREES)
    # A long edge that is straight in degrees is curved on the map.
    parts = shapely.segmentize(parts, 0.5)
    parts = shapely.transform(parts, lambda lon_lat: project_km(lon_lat[:, 1], lon_lat[:, 0]))
    parts = shapely.intersection(shapely.make_valid(parts), WINDOW_KM)
    parts = shapely.get_parts(shapely.simplify(parts, TOLERANCE_KM))
    return parts[~shapely.is_empty(parts)]


def fill_lakes(land: shapely.MultiPolygon) -> shapely.MultiPolygon:
    def is_sea(hole: shapely.LinearRing) -> bool:
        return shapely.Polygon(hole).area > LARGEST_LAKE_KM2

    filled = [
        shapely.Polygon(part.exterior, list(filter(is_sea, part.interiors))) for part in land.geoms
    ]
    return shapely.union_all(filled)


def rings(area: shapely.MultiPolygon) -> list[Line]:
    polygons = shapely.orient_polygons(shapely.get_parts(area))
    return [np.array(ring.coords) for ring in shapely.get_rings(polygons)]


def lines(pieces: NDArray) -> list[Line]:
    merged = shapely.line_merge(shapely.multilinestrings(pieces))
    return [np.array(line.coords) for line in shapely.get_parts(merged)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("-o", "--output", type=Path, default=ASSET)
    args = parser.parse_args()

    # The source is cut into tiles, whose seams would be drawn as coast.
    dry_land = shapely.union_all(read_parts(args.folder / "ne_10m_land.shp"))
    land = fill_lakes(dry_land)
    lakes = shapely.difference(land, dry_land)
    borders = read_parts(
        args.folder / "ne_10m_admin_0_boundary_lines_land.shp",
        lambda record: record["type"] != "Water Indicator",
    )
    Outlines(rings(land), rings(lakes), lines(borders)).save(args.output)
    print(f"{args.output}: {args.output.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
