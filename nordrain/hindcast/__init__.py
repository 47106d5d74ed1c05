"""Many days with one model: a cube of maps, or series for catchments."""

from nordrain.hindcast.products import Catchments, Maps
from nordrain.hindcast.record import Day, Record, read_record
from nordrain.hindcast.run import Summary, hindcast

__all__ = ["Catchments", "Day", "Maps", "Record", "Summary", "hindcast", "read_record"]
