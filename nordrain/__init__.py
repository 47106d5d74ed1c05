"""Rain gauges in, calibrated rain maps out."""

from importlib import import_module
from typing import TYPE_CHECKING

from nordrain.errors import InvalidInput, NordrainError, TooLarge
from nordrain.limits import Limits

if TYPE_CHECKING:
    from nordrain.downscaler import Downscaler
    from nordrain.gauges import Gauges, read_gauges
    from nordrain.products.areas import Areas, read_areas
    from nordrain.providers.downloads import read_downloads

__all__ = [
    "Areas",
    "Downscaler",
    "Gauges",
    "InvalidInput",
    "Limits",
    "NordrainError",
    "TooLarge",
    "read_areas",
    "read_downloads",
    "read_gauges",
]

# Loaded on first use: `--help` must not wait for torch, and a bare GPU machine has no pyproj.
_LAZY = {
    "Areas": "products.areas",
    "Downscaler": "downscaler",
    "Gauges": "gauges",
    "read_areas": "products.areas",
    "read_downloads": "providers.downloads",
    "read_gauges": "gauges",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'nordrain' has no attribute {name!r}")
    return getattr(import_module(f"nordrain.{_LAZY[name]}"), name)
