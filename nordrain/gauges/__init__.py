"""Gauges, points and backgrounds, validated alike from DataFrames, JSON records and files."""

from nordrain.gauges.background import Background, read_background
from nordrain.gauges.joining import join_gauges
from nordrain.gauges.observations import Gauges, read_gauges
from nordrain.gauges.points import Points, read_points

__all__ = [
    "Background",
    "Gauges",
    "Points",
    "join_gauges",
    "read_background",
    "read_gauges",
    "read_points",
]
