"""What names an answer in the cache."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import orjson
import shapely
from pydantic import BaseModel

import nordrain
from nordrain.downscaler import Downscaler
from nordrain.options import Options
from service import prediction
from service.prediction import Plan

WRITING_LIBRARIES = (
    "torch",
    "numpy",
    "matplotlib",
    "netCDF4",
    "orjson",
    "pyproj",
    "pyarrow",
    "rasterio",
    "shapely",
)


def answer_key(plan: Plan, downscaler: Downscaler) -> str:
    """A digest of all that `plan.run(downscaler)` depends on: every field of the plan counts."""
    inputs = [software_digest(), downscaler.version, downscaler.device.type, plan.target.kind, plan]
    return hashlib.sha256(orjson.dumps(inputs, _plain, orjson.OPT_SERIALIZE_NUMPY)).hexdigest()


@cache
def software_digest() -> str:
    """Tells apart the replicas of two releases, or two commits, that share one Redis."""
    digest = hashlib.sha256(" ".join(map(version, WRITING_LIBRARIES)).encode())
    for folder in map(Path, (*nordrain.__path__, *prediction.__path__)):
        for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.npz")]):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _plain(value: np.ndarray | shapely.Geometry | BaseModel | Options) -> object:
    match value:
        case np.ndarray():
            return value.tolist()
        case shapely.Geometry():
            return hashlib.sha256(value.wkb).hexdigest()
    return vars(value)
