"""Random gauge sites and catchments on Nordic land, for the benchmarks."""

import numpy as np
import shapely

from nordrain.geography import land, projection
from nordrain.geography.grid import Grid


def places_on_land_km(random: np.random.Generator, count: int) -> np.ndarray:
    grid = Grid.covering("nordic", np.empty((0, 2)), 5)
    row, column = land.near_land(grid.x_km, grid.y_km).nonzero()
    return random.permutation(np.c_[grid.x_km[column], grid.y_km[row]])[:count]


def catchment_outlines(random: np.random.Generator, count: int) -> list[shapely.Polygon]:
    """Ragged polygons of 100 to 3,000 km2, in longitude and latitude."""
    turn, polygons = np.linspace(0, 2 * np.pi, 1000, endpoint=False), []
    for centre_km in places_on_land_km(random, count):
        radius = 1 + sum(0.5 / k * np.sin(k * turn + random.uniform(0, 7)) for k in range(2, 60))
        outline = radius.clip(0.1)[:, None] * np.c_[np.cos(turn), np.sin(turn)]
        outline *= (random.uniform(100, 3000) / shapely.Polygon(outline).area) ** 0.5
        lat, lon = projection.unproject(centre_km + outline)
        polygons.append(shapely.Polygon(np.c_[lon, lat]))
    return polygons
