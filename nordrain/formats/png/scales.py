"""What the colours mean. The scales are fixed, so that any two maps can be compared."""

from dataclasses import dataclass

import numpy as np
from matplotlib.colors import to_rgb, to_rgba_array
from numpy.typing import ArrayLike, NDArray

Colours = NDArray[np.float64]
"""Red, green, blue and opacity, from 0 to 1, on the last axis."""

INK = "#1f2a33"
SOFT_INK = "#55616b"
SEA = "#d9dfe4"
LAND = "#ebe9e4"
DRY_GAUGE = "#8a5a2b"

# Colours fade between these distances from a gauge. Hatching comes in with the fading, since a
# faded colour alone could be read as less rain.
FADE_FROM_KM, FADE_TO_KM = 50, 100
HATCH = "#59616a"
_HATCH_SPACING_PX = 12
_FADED = "#f1f0ed"
_MOST_FADE = 0.55


@dataclass(frozen=True)
class Scale:
    """Classes of a value. One that is on a boundary belongs to the class above."""

    boundaries: tuple[float, ...]
    labels: tuple[str, ...]
    colours: tuple[str, ...]

    def paint(self, values: NDArray[np.floating]) -> Colours:
        """Return each value's colour, transparent where the value is NaN."""
        classes = np.digitize(values, np.array(self.boundaries, values.dtype))
        rgba = to_rgba_array(list(self.colours))[classes]
        rgba[np.isnan(values)] = 0
        return rgba


def hatching(rows: NDArray[np.integer], columns: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Return, as [row][column], which pixels lie on the lines of the hatching."""
    return np.add.outer(rows, columns) % _HATCH_SPACING_PX == 0


def faded(rgba: Colours, nearest_gauge_km: ArrayLike, on_hatching: ArrayLike = False) -> Colours:
    """Wash colours out with distance. It is NaN at masked cells."""
    distance_km = np.nan_to_num(np.asarray(nearest_gauge_km, float))
    share = np.interp(distance_km, (FADE_FROM_KM, FADE_TO_KM), (0, _MOST_FADE))
    towards = np.where(np.expand_dims(on_hatching, -1), to_rgb(HATCH), to_rgb(_FADED))
    result = rgba.copy()
    result[..., :3] += np.expand_dims(share, -1) * (towards - rgba[..., :3])
    return result


_PERCENTS = range(10, 100, 10)
PROBABILITY = Scale(
    boundaries=tuple(percent / 100 for percent in _PERCENTS),
    labels=tuple(map(str, _PERCENTS)),
    colours=(
        *("#fffdf5", "#f6eef4", "#eadff0", "#ddcfea", "#cfbee3"),
        *("#bfacdb", "#ae9ad2", "#9c87c7", "#8974bb", "#7560ad"),
    ),
)

# Two ramps, each darkening upwards: cool for ordinary rain, warm from 50 mm. They differ along
# blue-yellow, which red-green colour blindness leaves intact.
_AMOUNTS_MM = (0.1, 1, 2, 5, 10, 20, 30, 50, 75, 100, 150, 200)
AMOUNT = Scale(
    boundaries=_AMOUNTS_MM,
    labels=tuple(map(str, _AMOUNTS_MM)),
    colours=(
        *("#fffdf5", "#dcf0cd", "#aadfc3", "#6fc6cb", "#3fa3cf", "#2a7bbd", "#2552a0", "#1b2a6e"),
        *("#ffd23f", "#f5941e", "#d9501c", "#9c1c1c", "#4d0a1e"),
    ),
)
