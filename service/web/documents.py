"""The library's colours and coastlines, as the map page reads them."""

from functools import cache

import numpy as np
import orjson

from nordrain.geography import outlines, projection

FADE_STEPS = 16
OUTLINE_STEP_M = 100


@cache
def style_json() -> bytes:
    """Each scale's `paints` are red, green and blue, as [hatched][step of fading][class]."""
    from nordrain.formats.png import scales  # matplotlib is slow to import

    def describe(scale: scales.Scale) -> dict[str, object]:
        plain = scale.paint(np.array([0, *scale.boundaries], float))
        paints = [
            [scales.faded(plain, distance_km, hatched)[:, :3] for distance_km in distances_km]
            for hatched in (False, True)
        ]
        return vars(scale) | {"paints": np.rint(np.array(paints) * 255).astype(int).tolist()}

    distances_km = np.linspace(scales.FADE_FROM_KM, scales.FADE_TO_KM, FADE_STEPS)
    return orjson.dumps(
        {
            "scales": {"probability": describe(scales.PROBABILITY), "mm": describe(scales.AMOUNT)},
            "fade_km": [scales.FADE_FROM_KM, scales.FADE_TO_KM],
            "ink": scales.INK,
            "soft_ink": scales.SOFT_INK,
            "sea": scales.SEA,
            "land": scales.LAND,
            "dry_gauge": scales.DRY_GAUGE,
            "outlines_credit": outlines.CREDIT,
            "europe": [projection.WEST, projection.SOUTH, projection.EAST, projection.NORTH],
        }
    )


@cache
def outlines_json() -> bytes:
    """A line is its first x and y in EPSG:3035, then the steps to each next vertex, in `step_m`."""

    def steps(line_km: outlines.Line) -> np.ndarray:
        vertices = np.rint(line_km * 1000 / OUTLINE_STEP_M).astype(np.int32)
        return np.diff(vertices, axis=0, prepend=0).ravel()

    kinds = {
        kind: list(map(steps, lines)) for kind, lines in vars(outlines.load_outlines()).items()
    }
    return orjson.dumps(kinds | {"step_m": OUTLINE_STEP_M}, option=orjson.OPT_SERIALIZE_NUMPY)
