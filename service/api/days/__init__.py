"""The GETs of the worker's stored days: /v1/days and /v1/tiles."""
