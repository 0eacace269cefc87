"""The trackers that a host has in memory."""

import time
from collections import OrderedDict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import structlog

from dmo_client import wire
from dmo_client.errors import DataLoss, DmoError, Unavailable
from dmo_service.host import catalogue
from dmo_service.host.loaded import LoadedTracker
from dmo_service.store.records import Writes
from dmo_service.store.store import Store

MEMORY_BYTES = 2**30
"""What one host's trackers may take, by their own estimates."""
# Requests wait while trackers are unloaded, so few go at a time.
_UNLOADED_AT_ONCE = 8

log = structlog.get_logger()


class Moved(Unavailable):
    """Another host has had the tracker since this one loaded it, so nothing was stored."""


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

    def names(self) -> list[str]:
        return list(self._residents)

    def use(self, name: str) -> LoadedTracker:
        """Loads it if need be, which takes it from its last owner."""
        tracker = self.forget(name) or self._load(wire.tracker_name(name))
        self._residents[name] = _Resident(tracker, time.monotonic(), tracker.size)
        self._size += tracker.size
        return tracker

    def commit(self, names: Iterable[str]) -> dict[str, DmoError]:
        """Returns why each that is not stored is not, and forgets those."""
        failures = self._write({name: self._residents[name].tracker.take_writes() for name in names})
        for name in failures:
            self.forget(name)
        return failures

    def forget(self, name: str) -> LoadedTracker | None:
        if resident := self._residents.pop(name, None):
            self._size -= resident.size
            return resident.tracker
        return None

    def forget_all(self) -> None:
        self._residents.clear()
        self._size = 0

    def snapshot(self, name: str) -> None:
        """It only saves the next owner a replay, so nothing is lost if it fails."""
        try:
            is_due = name in self._residents and self._residents[name].tracker.take_snapshot()
            failure: Exception | None = self.commit([name]).get(name) if is_due else None
        except Exception as error:
            self.forget(name)
            failure = error
        if failure and not isinstance(failure, Moved):
            log.warning("tracker unloaded without a snapshot", tracker=name, cause=str(failure))

    def prune(self) -> None:
        """Deletes one more step of some history that a lowered retention has dropped."""
        for name, resident in self._residents.items():
            if resident.tracker.may_have_surplus:
                with suppress(DmoError):
                    resident.tracker.prune()
                    self.commit([name])
                return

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

    def _write(self, writes: dict[str, Writes]) -> dict[str, DmoError]:
        try:
            lost = self._store.commit(list(writes.values()))
        except DataLoss as error:
            if len(writes) == 1:
                return dict.fromkeys(writes, error)
            # Alone, the sound ones get through.
            return {name: why for one in writes.items() for name, why in self._write(dict([one])).items()}
        except Unavailable as error:
            return dict.fromkeys(writes, error)
        return {
            name: Moved(f"{name} has moved to another actor") for name in writes if writes[name].uid in lost
        }

    def _unload(self, name: str) -> None:
        self.snapshot(name)
        self.forget(name)
