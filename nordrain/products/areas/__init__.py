"""Rain over catchments and other polygons. Reading them does not import torch."""

from nordrain.products.areas.polygons import Areas, read_areas

__all__ = ["Areas", "read_areas"]
