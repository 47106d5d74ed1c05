"""Europe's coasts, lakes and borders from Natural Earth, for drawing only."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ASSET = Path(__file__).parents[1] / "assets" / "outlines.npz"
CREDIT = "Outlines: Natural Earth"
FORMAT_VERSION = 1
_STEP_KM = 0.05

Line = NDArray[np.float64]
"""Vertices as rows of easting and northing, in kilometres of EPSG:3035."""


@dataclass(frozen=True)
class Outlines:
    """Land and lakes are closed rings: anticlockwise round an area, clockwise round a hole."""

    land: list[Line]
    lakes: list[Line]
    borders: list[Line]

    def save(self, path: Path) -> None:
        """Store the steps between vertices as whole numbers, which are small and deflate well."""
        arrays = {"format_version": np.array(FORMAT_VERSION)}
        for name, lines in vars(self).items():
            vertices = np.rint(np.concatenate(lines) / _STEP_KM).astype(np.int32)
            arrays[f"{name}_steps"] = np.diff(vertices, axis=0, prepend=np.int32(0))
            arrays[f"{name}_starts"] = np.cumsum([len(line) for line in lines[:-1]], dtype=np.int32)
        np.savez_compressed(path, allow_pickle=False, **arrays)


@cache
def load_outlines(path: Path = ASSET) -> Outlines:
    with np.load(path) as arrays:
        if (version := arrays["format_version"]) != FORMAT_VERSION:
            raise ValueError(
                f"{path} has format {version}, not {FORMAT_VERSION}. "
                "Rebuild it with scripts/build_outlines.py."
            )

        def lines(name: str) -> list[Line]:
            vertices_km = arrays[f"{name}_steps"].cumsum(axis=0) * _STEP_KM
            return np.split(vertices_km, arrays[f"{name}_starts"])

        return Outlines(lines("land"), lines("lakes"), lines("borders"))
