"""The national gauge feeds, fetched into the store of readings."""

from ingest.feeds.client import Patience
from ingest.feeds.run import DayResult, Feeds, GaugeIngest, ingest_gauges

__all__ = ["DayResult", "Feeds", "GaugeIngest", "Patience", "ingest_gauges"]
