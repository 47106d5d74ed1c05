"""What soak.py imports."""

from benchmarks.speed.doors import serving
from benchmarks.speed.inputs import BOX

__all__ = ["BOX", "serving"]
