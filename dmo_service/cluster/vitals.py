"""How a gateway's view of the cluster stands, for health checks and metrics."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Vitals:
    ray_is_up: bool = False
    store_is_up: bool = False
    actors: int = 0
    """Those that answer."""
    actors_lost: int = 0
    """Since this gateway started."""
    loaded_trackers: int = 0
    queued_requests: int = 0
    """Those that are being served count too."""
    queued_bytes: int = 0
    deepest_queue: int = 0
    """Of any one tracker."""

    @property
    def is_healthy(self) -> bool:
        return self.ray_is_up and self.store_is_up and self.actors > 0
