"""The long-lived optimizer actor: one process that hosts many trackers."""

import gc
import math
import os
import threading
import time
from collections import deque
from typing import Any, NamedTuple, NoReturn

import ray
import structlog

from dmo_client.v1 import service_pb2 as rpc
from dmo_service import build
from dmo_service.cluster import link
from dmo_service.config import CannotStart
from dmo_service.store.store import Store

LEASE_SECONDS = 30.0
"""An actor ends when no gateway has called for this long, so none outlives its release."""
# A call returns after this much work or this many bytes, so that trackers that were not in it get a turn.
_TURN_SECONDS, _TURN_BYTES = 0.025, 4 * 2**20
_EVENTS_KEPT = 1_000


class Unloading(NamedTuple):
    """When trackers leave memory. It comes with each pulse, as actors outlive a gateway and its flags."""

    memory_bytes: int
    idle_seconds: float


class Pulse(NamedTuple):
    address: link.Address
    loaded_trackers: int
    events: list[dict[str, Any]]
    """What the actor has logged since it was last asked."""


@ray.remote(num_cpus=0, concurrency_groups={"snapshots": 1})  # type: ignore[call-overload]
class OptimizerActor:
    """Holds nothing that is not also in the store, so it may be killed at any moment."""

    def __init__(self, store_url: str, gateway_build: str) -> None:
        if (own_build := build.fingerprint()) != gateway_build:
            raise CannotStart(f"this node has dmo build {own_build}, and the gateway has {gateway_build}")
        store = Store(store_url)
        store.check()
        # Imported here, so that the gateway can name this class without loading the engine.
        from dmo_service.engine.registry import OPTIMIZERS, PREDICTORS
        from dmo_service.host.host import Host

        faults = OPTIMIZERS.load_all() + PREDICTORS.load_all()
        # The collector would otherwise walk all those libraries, in the middle of some request.
        gc.freeze()
        self._host, self._host_lock = Host(store), threading.Lock()
        self._events: deque[dict[str, Any]] = deque(maxlen=_EVENTS_KEPT)
        processors = structlog.processors
        structlog.configure([processors.add_log_level, processors.format_exc_info, self._keep_event])
        for fault in faults:
            structlog.get_logger().warning("plug-in left out", cause=fault)
        self._last_call, self._idle_seconds = time.monotonic(), math.inf
        threading.Thread(target=self._keep_house, daemon=True).start()
        ip = ray.util.get_node_ip_address()  # type: ignore[no-untyped-call]
        self._address = link.Listener(ip, self._handle).address

    def pulse(self, unloading: Unloading) -> Pulse:
        """Does not wait for the requests in hand, which tells a busy actor from a frozen one."""
        self._renew_lease()
        self._host.loaded.memory_bytes, self._idle_seconds = unloading
        events = [self._events.popleft() for _ in range(len(self._events))]
        return Pulse(self._address, len(self._host.loaded), events)

    @ray.method(concurrency_group="snapshots")
    def snapshot_all(self) -> None:
        """Other gateways' requests are served in between."""
        with self._host_lock:
            names = self._host.loaded.names()
        for name in names:
            with self._host_lock:
                self._host.loaded.snapshot(name)
            time.sleep(0.001)  # or this thread would take the lock again first

    def _handle(self, requests: list[bytes]) -> list[bytes]:
        """Responses to the first request and perhaps more. The others have had no effect."""
        self._renew_lease()
        try:
            parsed = [rpc.TrackRequest.FromString(request) for request in requests]
            with self._host_lock:
                responses = self._host.handle(parsed, _TURN_SECONDS, _TURN_BYTES)
            return [response.SerializeToString() for response in responses]
        except Exception:
            structlog.get_logger().exception("a group of requests failed")
            return []

    def _keep_event(self, _logger: object, _method: str, event: Any) -> NoReturn:
        self._events.append(event)
        raise structlog.DropEvent

    def _has_lease(self) -> bool:
        return time.monotonic() - self._last_call < LEASE_SECONDS

    def _renew_lease(self) -> None:
        if not self._has_lease():
            # It was frozen, and whoever sent this call has given up on it.
            os._exit(0)
        self._last_call = time.monotonic()

    def _keep_house(self) -> NoReturn:
        while self._has_lease():
            time.sleep(1)
            with self._host_lock:
                self._host.loaded.unload_idle(self._idle_seconds)
                self._host.loaded.prune()
        with self._host_lock:
            self._host.loaded.unload_all()
        os._exit(0)
