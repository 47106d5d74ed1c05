"""The example requests of the OpenAPI document, with invented readings. The tests run them."""

from typing import Any

OBSERVATIONS: list[dict[str, Any]] = [
    {"id": "a", "lat": 60.18, "lon": 24.94, "elevation_m": 5, "precipitation_mm": 3.2},
    {"id": "b", "lat": 60.33, "lon": 24.96, "elevation_m": 47, "precipitation_mm": 5.1},
    {"id": "c", "lat": 60.24, "lon": 24.05, "elevation_m": 37, "precipitation_mm": 0},
]
BACKGROUND = [
    {"lat": lat, "lon": lon, "precipitation_mm": amount_mm}
    for lat, lon, amount_mm in [(60, 24.5, 1), (60, 25.5, 2), (60.5, 24.5, 2.5), (60.5, 25.5, 6)]
]
POINTS = [{"id": "garden", "lat": 60.25, "lon": 24.8}]
GAUGE_FILE = "id,lat,lon,precipitation_mm\na,60.18,24.94,3.2\nb,60.33,24.96,5.1\nc,60.24,24.05,0\n"
AREAS = {
    "type": "FeatureCollection",
    "features": [
        {
            "type": "Feature",
            "properties": {"name": "valley"},
            "geometry": {
                "type": "Polygon",
                "coordinates": [[[24.7, 60.2], [25, 60.2], [24.9, 60.35], [24.7, 60.2]]],
            },
        }
    ],
}
ONE_SLIPPED = [
    {"id": id, "lat": 61 + index // 3 / 10, "lon": 25 + index % 3 / 5, "precipitation_mm": mm}
    for index, (id, mm) in enumerate(
        zip("abcdefghi", [8.1, 9.4, 7.7, 8.8, 92, 9.9, 7.2, 8.5, 10.3], strict=True)
    )
]

POINTS_BODIES = {
    "A point's chance of rain, with quantiles": {
        "observations": OBSERVATIONS,
        "points": POINTS,
        "date": "2025-12-03",
        "quantiles": [0.05, 0.5, 0.95],
        "thresholds_mm": [1, 10],
    },
    "Members, with a weather model as background": {
        "observations": OBSERVATIONS,
        "background": BACKGROUND,
        "points": POINTS,
        "members": 5,
        "seed": 1,
    },
    "Your gauges beside the public ones (needs the worker's stored days)": {
        "day": "latest",
        "observations": OBSERVATIONS,
        "points": POINTS,
    },
}
GRID_BODIES = {
    "A small box": {
        "observations": OBSERVATIONS,
        "bbox": [24.5, 60.1, 25.3, 60.4],
        "resolution_km": 5,
    },
    "A warning map round the gauges": {
        "observations": OBSERVATIONS,
        "resolution_km": 10,
        "thresholds_mm": [10],
        "fields": ["exceedance"],
    },
}
AREAS_BODIES = {
    "A catchment's rain, with a 90% interval": {
        "observations": OBSERVATIONS,
        "areas": AREAS,
        "quantiles": [0.05, 0.95],
        "fields": ["mean_mm", "quantiles_mm"],
    },
    "The chance of over 10 mm anywhere inside": {
        "observations": OBSERVATIONS,
        "areas": AREAS,
        "thresholds_mm": [10],
        "fields": ["exceedance_anywhere"],
    },
}
CHECK_BODIES = {
    "Nine gauges, one with a slipped decimal point": {
        "observations": ONE_SLIPPED,
        "quantiles": [0.05, 0.95],
        "fields": ["mean_mm", "quantiles_mm"],
    },
}
