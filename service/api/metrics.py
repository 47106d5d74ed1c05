"""What /metrics reports. No label takes its value from a caller."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "nordrain_requests", "Replies.", ["method", "route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "nordrain_request_seconds",
            "Time until the reply starts.",
            ["route"],
            buckets=SECONDS,
            registry=registry,
        )
        self.cache_lookups = Counter(
            "nordrain_cache_lookups", "Hits and misses.", ["result"], registry=registry
        )
        self.cache_bytes = Gauge(
            "nordrain_cache_bytes", "Answers cached in memory.", registry=registry
        )
        self.lane_work = Gauge(
            "nordrain_lane_work", "Work that is running or waiting.", ["lane"], registry=registry
        )
        self.upload_bytes = Gauge(
            "nordrain_upload_bytes", "Bodies held in memory.", registry=registry
        )
        self.degraded = Gauge(
            "nordrain_degraded", "1 while a part is failing.", ["part"], registry=registry
        )
        self.data_age = Gauge(
            "nordrain_data_age_seconds", "Since the newest map's day ended.", registry=registry
        )
        self.model = Info("nordrain_model", "The model in use.", registry=registry)
