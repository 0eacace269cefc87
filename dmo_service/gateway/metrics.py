"""What Prometheus scrapes. No label holds anything that a client chose, so the series are a fixed set."""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from dmo_client.v1 import service_pb2 as rpc
from dmo_service.cluster.vitals import Vitals

# Any other status is the caller's own affair, or passes when the caller retries.
SERVER_FAULTS = ("INTERNAL", "DATA_LOSS")
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)
# By the field of `Vitals` that each shows.
_VITAL_GAUGES = {
    "ray_is_up": ("dmo_ray_up", "1 while the Ray head answers."),
    "store_is_up": ("dmo_store_up", "1 while the store answers."),
    "actors": ("dmo_actors", "Optimizer actors that answer."),
    "loaded_trackers": ("dmo_loaded_trackers", "Trackers in the memory of those actors."),
    "queued_requests": ("dmo_queued_requests", "Requests waiting for an actor or being served by one."),
    "queued_bytes": ("dmo_queued_bytes", "The size of those requests."),
    "deepest_queue": ("dmo_deepest_queue_requests", "The most requests queued for any one tracker."),
}


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "dmo_requests", "Requests answered, by gRPC status.", ["operation", "code"], registry=registry
        )
        # Known from the start, so that an alert on their increase sees the first one.
        for operation in rpc.TrackRequest.DESCRIPTOR.fields:
            for code in SERVER_FAULTS:
                self.requests.labels(operation.name, code)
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
        self.denials.labels("grpc")
        self.denials.labels("http")
        self.healthy = Gauge("dmo_healthy", "1 while the health check says SERVING.", registry=registry)
        self._vitals = Vitals()
        self._actors_lost = Counter("dmo_actors_lost", "Actors that died or froze.", registry=registry)
        self._gauges = {field: Gauge(*named, registry=registry) for field, named in _VITAL_GAUGES.items()}

    def show(self, vitals: Vitals) -> None:
        self._actors_lost.inc(vitals.actors_lost - self._vitals.actors_lost)
        self._vitals = vitals
        for field, gauge in self._gauges.items():
            gauge.set(getattr(vitals, field))
