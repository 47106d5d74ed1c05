"""Which positions, amounts and heights are possible. NaN, which means missing, always passes."""

import numpy as np
from numpy.typing import NDArray

from nordrain.fields import MAX_AMOUNT_MM
from nordrain.gauges.table import AMOUNT, ELEVATION, Problem, Table, show
from nordrain.geography.projection import EAST, NORTH, SOUTH, WEST, Floats, in_europe

HIGHEST_M = 5700.0  # Elbrus is 5,642 m
LOWEST_M = -50.0  # the Caspian's shore is at -28 m; -99 is a code for "unknown"
LOWEST_IN_DESERTS_M = -450.0  # the Dead Sea and the Qattara Depression are in EPSG:3035's area
DESERTS_NORTH = 33.5


def check_positions(table: Table, lat: Floats, lon: Floats) -> list[Problem]:
    outside = ~in_europe(lat, lon) & ~np.isnan(lat + lon)
    if not outside.any():
        return []
    fits_swapped = in_europe(lon, lat)
    # Around the Aegean and the Black Sea both orders are in the area, so the other rows decide.
    if (outside & fits_swapped).sum() > len(table) / 2:
        outside |= fits_swapped

    problems = []
    for index in np.flatnonzero(outside):
        field = "lon" if SOUTH <= lat[index] <= NORTH and not fits_swapped[index] else "lat"
        if fits_swapped[index]:
            reason = "they look swapped. Exchange them: lat is degrees north, lon degrees east."
        else:
            reason = (
                f"that is outside Europe (lat {SOUTH} to {NORTH}, lon {WEST} to {EAST}). "
                "Give decimal degrees (WGS 84), negative in the west."
            )
        text = f"lat is {show(lat[index])} and lon is {show(lon[index])}: {reason}"
        problems.append(Problem(int(table.rows[index]), field, text))
    return problems


def check_amounts(table: Table, amount_mm: Floats) -> list[Problem]:
    if_missing = "null or an empty cell if it is missing."
    reasons = {
        "which is negative. The Finnish Meteorological Institute (FMI) uses -1 as a code for "
        f"dry: write 0 if so, and {if_missing}": amount_mm == -1,
        f"which is negative. Write 0 if dry, and {if_missing}": (amount_mm < 0) & (amount_mm != -1),
        f"over the {MAX_AMOUNT_MM:,.0f} mm that a day can bring. Give one day's millimetres, "
        f"or {if_missing}": amount_mm > MAX_AMOUNT_MM,
    }
    return [
        problem for reason, bad in reasons.items() for problem in _flag(table, AMOUNT, bad, reason)
    ]


def check_elevations(table: Table, elevation_m: Floats, lat: Floats) -> list[Problem]:
    lowest_m = np.where(lat > DESERTS_NORTH, LOWEST_M, LOWEST_IN_DESERTS_M)
    reason = (
        "not a height of the ground there. Give metres above sea level, "
        "or null or an empty cell if it is unknown."
    )
    return _flag(table, ELEVATION, (elevation_m < lowest_m) | (elevation_m > HIGHEST_M), reason)


def _flag(table: Table, field: str, bad: NDArray[np.bool_], reason: str) -> list[Problem]:
    return [table.problem(index, field, reason) for index in np.flatnonzero(bad)]
