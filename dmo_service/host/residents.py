"""The trackers that a host has in memory."""

import time
from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple

import structlog

from dmo_client import wire
from dmo_service.host import catalogue
from dmo_service.host.loaded import LoadedTracker
from dmo_service.store.store import Store

MEMORY_BYTES = 2**30
"""What one host's trackers may take, by their own estimates."""
# Requests wait while trackers are unloaded, so few go at a time.
_UNLOADED_AT_ONCE = 8

log = structlog.get_logger()


class _Resident(NamedTuple):
    tracker: LoadedTracker
    last_used: float
    size: int


class Residents:
    """By resource name, least recently used first."""

    def __init__(self, store: Store, memory_bytes: int) -> None:
        self._store = store
        self.memory_bytes = memory_bytes
        self._residents: OrderedDict[str, _Resident] = OrderedDict()
        self._size = 0

    def __len__(self) -> int:
        return len(self._residents)

    def use(self, name: str) -> LoadedTracker:
        """Loads it if need be, which takes it from its last owner."""
        tracker = self.forget(name) or self._load(wire.tracker_name(name))
        self._residents[name] = _Resident(tracker, time.monotonic(), tracker.size)
        self._size += tracker.size
        return tracker

    def commit(self, names: Iterable[str]) -> list[str]:
        """Returns the names of those that have a new owner. Any that is not stored is forgotten."""
        writes = {name: self._residents[name].tracker.take_writes() for name in names}
        unstored = list(writes)
        try:
            lost = self._store.commit(list(writes.values()))
            unstored = [name for name in writes if writes[name].uid in lost]
            return unstored
        finally:
            for name in unstored:
                self.forget(name)

    def forget(self, name: str) -> LoadedTracker | None:
        if resident := self._residents.pop(name, None):
            self._size -= resident.size
            return resident.tracker
        return None

    def forget_all(self) -> None:
        self._residents.clear()
        self._size = 0

    def unload_excess(self) -> None:
        while self._size > self.memory_bytes and len(self) > 1:
            self._unload(next(iter(self._residents)))

    def unload_idle(self, seconds: float) -> None:
        """Unloads some of those that have not been used for that long."""
        for name, resident in list(self._residents.items())[:_UNLOADED_AT_ONCE]:
            if time.monotonic() - resident.last_used >= seconds:
                self._unload(name)

    def unload_all(self) -> None:
        for name in list(self._residents):
            self._unload(name)

    def _load(self, name: str) -> LoadedTracker:
        acquired = self._store.acquire(name)
        if acquired is None:
            raise catalogue.not_found(name)
        return LoadedTracker(self._store, acquired)

    def _unload(self, name: str) -> None:
        """The snapshot only saves the next owner a replay, so nothing is lost if it fails."""
        try:
            if self._residents[name].tracker.take_snapshot():
                self.commit([name])
        except Exception as error:
            log.warning("tracker unloaded without a snapshot", tracker=name, cause=str(error))
        self.forget(name)
