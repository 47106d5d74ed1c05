"""What soak.py imports."""

from benchmarks.speed.inputs import PARAMETERS, make_gauges

__all__ = ["PARAMETERS", "make_gauges"]
