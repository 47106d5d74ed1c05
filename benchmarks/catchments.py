"""Time 300 catchments of 100 to 3,000 km2 on Nordic land, with 100 members."""

import json
import resource
import time

import numpy as np
import pandas as pd
from nordic_places import catchment_outlines, places_on_land_km

import nordrain
from nordrain.geography import projection


def main() -> None:
    random = np.random.default_rng()
    lat, lon = projection.unproject(places_on_land_km(random, 1500))
    amount_mm = (1 + 2 * np.sin(lat * 1.5) * np.cos(lon) + random.normal(0, 0.3, 1500)).clip(0) ** 2
    gauges = pd.DataFrame({"lat": lat, "lon": lon, "precipitation_mm": amount_mm.round(1)})

    polygons = catchment_outlines(random, 300)
    content = json.dumps([polygon.__geo_interface__ for polygon in polygons]).encode()

    downscaler, start = nordrain.Downscaler.load(), time.perf_counter()
    areas = nordrain.read_areas(content)
    print(f"Reading {areas.area_km2.sum():,.0f} km2: {time.perf_counter() - start:.2f} s")
    for label in ("The first day, with the cells' weights", "Each further day"):
        start, cpu = time.perf_counter(), time.process_time()
        downscaler.areas(gauges, areas, quantiles=[0.05, 0.5, 0.95], thresholds_mm=[1, 10])
        print(f"{label}: {time.perf_counter() - start:.2f} s, {time.process_time() - cpu:.2f} CPU")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MiB")


if __name__ == "__main__":
    main()
