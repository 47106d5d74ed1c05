"""GeoJSON as people save it, and as it should not be."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from pyproj import CRS, Geod, Transformer

from nordrain import Areas, InvalidInput, Limits, TooLarge, read_areas

RING = [[10, 60], [10.04, 60], [10.03, 60.02], [10, 60.01], [10, 60]]


def polygon(*rings):
    return {"type": "Polygon", "coordinates": rings}


def feature(geometry=None, **members):
    return {"type": "Feature", "properties": None, "geometry": geometry or polygon(RING), **members}


def collection(*features, **members):
    return {"type": "FeatureCollection", "features": features, **members}


def named(crs):
    return {"type": "name", "properties": {"name": crs}}


def ring_in(epsg):
    return np.transpose(
        Transformer.from_crs(4326, epsg, always_xy=True).transform(*np.transpose(RING))
    )


def projected(epsg, crs):
    return collection(feature(polygon(ring_in(epsg).tolist())), crs=crs)


def read(content, **options):
    return read_areas(
        content if isinstance(content, bytes) else json.dumps(content).encode(), **options
    )


LINE = {"type": "LineString", "coordinates": RING}
SAME = {
    "bare geometry": polygon(RING),
    "one feature": feature(),
    "clockwise": polygon(RING[::-1]),
    "unclosed": polygon(RING[:-1]),
    "repeated vertices": polygon([RING[0], *RING]),
    "spike": polygon([*RING[:2], [10.1, 60], *RING[1:]]),
    "heights": polygon([[*xy, 120.5] for xy in RING]),
    "some heights": polygon([[*RING[0], 0, None], *RING[1:]]),
    "one part twice": {"type": "MultiPolygon", "coordinates": [[RING], [], [RING]]},
    "clipped": {"type": "GeometryCollection", "geometries": [LINE, polygon(RING)]},
    "byte-order mark": json.dumps(feature()).encode("utf-8-sig"),
    "UTF-16": json.dumps(feature()).encode("utf-16"),
    "NaN property": feature(properties={"id": np.nan}),
    "QGIS": collection(feature(), name="felt", crs=named("urn:ogc:def:crs:OGC:1.3:CRS84")),
    "ETRS89": projected(4258, named("urn:ogc:def:crs:EPSG::4258")),
    "UTM 33": projected(25833, named("urn:ogc:def:crs:EPSG::25833")),
    "SWEREF 99 TM": projected(3006, named("EPSG:3006")),
    "by URL": projected(3067, named("http://www.opengis.net/def/crs/EPSG/0/3067")),
    "by code": projected(3857, {"type": "EPSG", "properties": {"code": 3857}}),
    "with a height datum": projected(25833, named("urn:ogc:def:crs:EPSG:9.8:5973")),
}


@pytest.mark.parametrize("content", SAME.values(), ids=list(SAME))
def test_every_way_of_saving_gives_the_same_area(content):
    areas, expected = read(content), shapely.Polygon(RING)
    (found,) = areas.geometries
    assert found.symmetric_difference(expected).area < 1e-4 * expected.area
    assert found.is_valid and found.exterior.is_ccw and not found.has_z
    assert areas.ids.tolist() == [None]
    on_ellipsoid_km2 = Geod(ellps="GRS80").geometry_area_perimeter(expected)[0] / 1e6
    assert areas.area_km2 == pytest.approx([on_ellipsoid_km2], rel=1e-3)


def test_a_path_and_a_geodataframes_interface(tmp_path):
    (path := tmp_path / "felt.geojson").write_text(json.dumps(feature()))
    frame = SimpleNamespace(__geo_interface__=projected(3006, None), crs=CRS.from_epsg(3006))
    assert Areas.from_geojson(frame).area_km2 == pytest.approx(read_areas(path).area_km2, rel=1e-3)
    with pytest.raises(InvalidInput, match="Cannot read"):
        read_areas(tmp_path / "absent.geojson")


@pytest.mark.parametrize(
    ("ring_km", "area_km2"),
    [
        ([(0, 0), (2, 0), (1, 1), (2, 2), (3, 1), (2, 0), (4, 0), (4, 4), (0, 4)], 14),
        ([(0, 0), (1, 0), (1, 1), (3, 1), (3, 3), (1, 3), (1, 1), (0, 1)], 5),
        ([(0, 0), (2, 2), (2, 0), (0, 2)], 2),
    ],
    ids=["touch round a hole", "touch between raster cells", "bow tie"],
)
def test_a_ring_may_touch_or_cross_itself(ring_km, area_km2):
    ring_m = (np.add(ring_km, (4400, 4100)) * 1000).tolist()
    areas = read(polygon(ring_m) | {"crs": named("EPSG:3035")})
    assert areas.area_km2 == pytest.approx([area_km2])
    assert len(np.unique(areas.cover.cells)) >= area_km2


@pytest.mark.parametrize("width_degrees", [1e-12, 1e-9, 1e-6])
def test_a_sliver_left_by_clipping_has_no_weight(width_degrees):
    # Its sides do not cross in degrees, but they do once they are projected.
    sliver = [[10.12, 60], [10.3, 60 + width_degrees / 2], [10.04, 60 + width_degrees]]
    cover = read(polygon([*RING[:2], *sliver, *RING[2:]])).cover
    shares = np.sort(cover.shares)[::-1]
    clean = np.sort(read(polygon(RING)).cover.shares)[::-1]
    np.testing.assert_allclose(shares[: len(clean)], clean, atol=1e-3)


def test_a_long_edge_follows_its_parallel():
    areas = Areas.from_geojson(shapely.box(5, 60, 30, 60.1))
    dense = shapely.box(5, 60, 30, 60.1).segmentize(0.01)
    exact = Areas.from_geojson(dense).geometries_km[0]
    assert areas.geometries_km[0].hausdorff_distance(exact) < 0.005


def test_a_dense_straight_border_is_not_a_tangle():
    dense = shapely.box(10, 60, 11, 61).segmentize(0.0005)
    assert len(Areas.from_geojson(dense)) == 1


def test_ids_are_kept_as_given():
    features = [
        feature(id=0, properties={"id": "hidden"}),
        feature(id="007"),
        feature(properties={"name": "hidden", "ID": 12.0}),
        feature(properties={"id": None, "Name": "=Åre <b>"}),
        feature(id=2.5),
        feature(id="007"),
    ]
    ids = read(collection(*features)).ids.tolist()
    assert list(map(repr, ids)) == list(map(repr, [0, "007", 12, "=Åre <b>", "2.5", "007"]))


def test_an_id_column_outranks_the_row_number_that_geopandas_adds():
    rows = [("0", {"ID": "002.A"}), ("7", {"id": 12}), ("8", {"name": "x"}), ("a", {"id": "b"})]
    areas = read(collection(*(feature(id=id, properties=columns) for id, columns in rows)))
    assert list(areas.ids) == ["002.A", 12, "8", "a"]


def test_any_property_can_be_the_id():
    content = feature(id=1, properties={"vassdragsnr": "002.A"})
    assert read(content, id_property="vassdragsnr").ids.tolist() == ["002.A"]
    with pytest.raises(InvalidInput, match=r"no property 'AROID'\. It has 'vassdragsnr'"):
        read(content, id_property="AROID")


def scribble(vertices):
    return polygon((np.random.default_rng(0).random((vertices, 2)) / 100 + (10, 60)).tolist())


BAD = {
    "swapped": (polygon([xy[::-1] for xy in RING]), r"\[60, 10\].*swapped"),
    "metres": (projected(25833, None), "looks like metres"),
    "northing first": (polygon(ring_in(3006)[:, ::-1].tolist()) | {"crs": "EPSG:3006"}, "swapped"),
    "America": (polygon([[-x - 90, y] for x, y in RING]), "outside Europe"),
    "unknown crs": (feature(crs=named("EPSG:999999")), "not the EPSG code"),
    "crs names a file": (feature(crs=named("+init=grids/own:1")), "not the EPSG code"),
    "linked crs": (feature(crs={"type": "link", "properties": {}}), "not the EPSG code"),
    "line": (collection(feature(), feature(LINE, id="b")), r"areas\[1\] \(id 'b'\).*LineString"),
    "null geometry": (feature() | {"geometry": None}, "no GeoJSON geometry"),
    "empty polygon": (polygon(), "no polygon"),
    "flat": (polygon([[10, 60], [11, 60], [12, 60]]), "encloses nothing"),
    "two vertices": (polygon(RING[:2]), "bad coordinates"),
    "one level short": (polygon(*RING), "bad coordinates"),
    "one level more": (polygon([RING]), "bad coordinates"),
    "null vertex": (polygon([[10, None], *RING]), "bad coordinates"),
    "huge number": (polygon([[10**400, 60], *RING]), "bad coordinates"),
    "list as id": (feature(id=[1]), "as its id"),
    "half a character": (feature(id="\ud800"), "as its id"),
    "no features": (collection(), "no areas"),
    "number as feature": (collection(3), r"areas\[0\] is 3"),
    "Esri JSON": ({"features": [{"geometry": {"rings": [RING]}}]}, "GeoJSON"),
    "other JSON": ({"a": 1}, "not a GeoJSON"),
    "shapefile": (b"PK\x03\x04\xff\xfe", "Save the polygons as GeoJSON"),
    "deep": (b"[" * 100_000, "nested too deeply"),
    "scribble": (scribble(20_000), "too tangled"),
    "many crossings": (scribble(800), "too tangled"),
}


@pytest.mark.parametrize(("content", "message"), BAD.values(), ids=list(BAD))
def test_bad_areas_name_the_cause(content, message):
    with pytest.raises(InvalidInput, match=message) as caught:
        read(content)
    assert caught.value.faults[0].field == "areas"


@pytest.mark.parametrize(
    ("content", "limits", "name"),
    [
        (collection(feature(), feature()), Limits(max_areas=1), "max_areas"),
        (collection(feature(), feature()), Limits(max_area_vertices=9), "max_area_vertices"),
        # Cut short, so only a count made before parsing can name the limit.
        (b'{"coordinates":[[' + b"[10,60]," * 10**6, Limits(), "max_area_vertices"),
        (polygon([[-30, 30], [40, 80], [40, 80.001]]), Limits(), "max_area_values"),
        (polygon([[-30, 30], [40, 80]] * 1000), Limits(), "max_area_values"),
    ],
    ids=["areas", "vertices", "a million vertices", "sliver", "zigzag"],
)
def test_limits(content, limits, name):
    with pytest.raises(TooLarge, match=name):
        read(content, limits=limits)
