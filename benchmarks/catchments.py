"""Time 300 catchments of 100 to 3,000 km2 on Nordic land, with 100 members."""

import json
import resource
import time

import numpy as np
import pandas as pd
import shapely

import nordrain
from nordrain.geography import land, projection
from nordrain.geography.grid import Grid


def main() -> None:
    random, grid = np.random.default_rng(), Grid.covering("nordic", np.empty((0, 2)), 5)
    row, column = land.near_land(grid.x_km, grid.y_km).nonzero()
    land_km = random.permutation(np.c_[grid.x_km[column], grid.y_km[row]])
    lat, lon = projection.unproject(land_km[:1500])
    amount_mm = (1 + 2 * np.sin(lat * 1.5) * np.cos(lon) + random.normal(0, 0.3, 1500)).clip(0) ** 2
    gauges = pd.DataFrame({"lat": lat, "lon": lon, "precipitation_mm": amount_mm.round(1)})

    turn, polygons = np.linspace(0, 2 * np.pi, 1000, endpoint=False), []
    for centre_km in land_km[-300:]:
        radius = 1 + sum(0.5 / k * np.sin(k * turn + random.uniform(0, 7)) for k in range(2, 60))
        outline = radius.clip(0.1)[:, None] * np.c_[np.cos(turn), np.sin(turn)]
        outline *= (random.uniform(100, 3000) / shapely.Polygon(outline).area) ** 0.5
        lat, lon = projection.unproject(centre_km + outline)
        polygons.append(shapely.Polygon(np.c_[lon, lat]).__geo_interface__)
    content = json.dumps(polygons).encode()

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
