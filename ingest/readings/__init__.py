"""Gauge readings by day, as the feeds delivered them."""

from ingest.readings.day import Delivery, GaugeDay, State
from ingest.readings.store import ReadingsError, ReadingStore, gauge_days

__all__ = ["Delivery", "GaugeDay", "ReadingStore", "ReadingsError", "State", "gauge_days"]
