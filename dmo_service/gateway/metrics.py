"""What Prometheus scrapes. No label holds anything that a client chose, so the series are a fixed set."""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "dmo_requests", "Requests answered, by gRPC status.", ["operation", "code"], registry=registry
        )
        self.seconds = Histogram(
            "dmo_request_duration_seconds",
            "From a request's arrival to its answer.",
            ["operation"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.outcomes = Counter(
            "dmo_outcomes", "What became of changes and results.", ["operation", "outcome"], registry=registry
        )
        self.in_hand = Gauge("dmo_requests_in_hand", "Requests not yet answered.", registry=registry)
        self.streams = Gauge("dmo_open_streams", "Open Track streams.", registry=registry)
        self.denials = Counter(
            "dmo_denials", "Calls turned away by the access rules.", ["listener"], registry=registry
        )
        # Known from the start, so that an alert on their increase sees the first one.
        self.denials.labels("grpc")
        self.denials.labels("http")
        self.healthy = Gauge("dmo_healthy", "1 while the health check says SERVING.", registry=registry)
