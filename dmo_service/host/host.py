"""Serves requests for many trackers, and answers none before its effect is stored."""

from collections.abc import Callable, Sequence
from typing import Any

import structlog

from dmo_client import wire
from dmo_client.errors import DataLoss, DmoError, InvalidArgument, Unavailable
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.host import catalogue, reads
from dmo_service.host.loaded import LoadedTracker
from dmo_service.store.store import Store

_CATALOGUE: dict[str, Callable[[Store, Any], Any]] = {
    "open_tracker": catalogue.open_tracker,
    "get_tracker": catalogue.get_tracker,
    "list_trackers": catalogue.list_trackers,
    "delete_tracker": catalogue.delete_tracker,
}
_READS: dict[str, Callable[[LoadedTracker, Any], Any]] = {
    "get_front": reads.get_front,
    "recommend": reads.recommend,
    "list_fronts": reads.list_fronts,
    "watch_fronts": reads.watch_fronts,
}
# These look into the store, so whatever came before them must be in it.
_READ_THE_STORE = {*_CATALOGUE, "list_fronts", "watch_fronts"}

log = structlog.get_logger()


class Host:
    """For one thread at a time."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._loaded: dict[str, LoadedTracker] = {}
        self._responses: list[rpc.TrackResponse] = []
        # For each tracker, the places of the responses that hold only if the next commit succeeds.
        self._unconfirmed: dict[str, list[int]] = {}

    def handle(self, requests: Sequence[rpc.TrackRequest]) -> list[rpc.TrackResponse]:
        """Serves the requests in order, in as few transactions as it can."""
        self._responses = []
        try:
            for request in requests:
                self._serve(request)
            self._commit()
        except BaseException:
            # An interrupt, in a notebook say, may have left a tracker half changed.
            self._loaded.clear()
            self._unconfirmed.clear()
            raise
        return self._responses

    def close(self) -> None:
        """Snapshots every tracker, so that the next start, perhaps of another release, replays nothing."""
        for name, tracker in self._loaded.items():
            tracker.take_snapshot()
            self._unconfirmed[name] = []
        self._commit()
        self._loaded.clear()
        self._store.close()

    def _serve(self, request: rpc.TrackRequest) -> None:
        operation = request.WhichOneof("operation")
        if operation in _READ_THE_STORE:
            self._commit()
        try:
            self._responses.append(self._answer(operation, request))
        except DmoError as error:
            self._responses.append(wire.error_response(error))
        except Exception as error:
            name = wire.addressee(request)
            log.exception("request failed", operation=operation, tracker=name)
            self._responses.append(wire.error_response(DmoError(f"{operation} failed: {error!r}")))
            # Keep what came before this request, and load the tracker afresh without it.
            self._commit()
            self._loaded.pop(name, None)

    def _answer(self, operation: str | None, request: rpc.TrackRequest) -> rpc.TrackResponse:
        if operation is None:
            raise InvalidArgument("operation: missing")
        message = getattr(request, operation)
        if operation in _CATALOGUE:
            if operation == "delete_tracker":
                self._loaded.pop(message.name, None)
            return rpc.TrackResponse(**{operation: _CATALOGUE[operation](self._store, message)})
        tracker = self._loaded.get(message.name) or self._load(message.name)
        # Even a refusal holds only if this host still owns the tracker.
        self._unconfirmed.setdefault(message.name, []).append(len(self._responses))
        if operation in _READS:
            return rpc.TrackResponse(**{operation: _READS[operation](tracker, message)})
        return tracker.mutate(operation, request)

    def _load(self, resource: str) -> LoadedTracker:
        name = wire.tracker_name(resource)
        acquired = self._store.acquire(name)
        if acquired is None:
            raise catalogue.not_found(name)
        try:
            self._loaded[resource] = LoadedTracker(self._store, acquired)
        except Exception as error:
            log.exception("tracker cannot be loaded", tracker=name)
            raise DataLoss(f"tracker {name!r} cannot be loaded: {error}") from error
        return self._loaded[resource]

    def _commit(self) -> None:
        if not self._unconfirmed:
            return
        unconfirmed, self._unconfirmed = self._unconfirmed, {}
        writes = {name: self._loaded[name].take_writes() for name in unconfirmed}
        try:
            lost = self._store.commit(list(writes.values()))
            failures = {
                name: Unavailable(f"{name} has moved to another actor")
                for name in writes
                if writes[name].uid in lost
            }
        except Unavailable as error:
            failures = dict.fromkeys(writes, error)
        for name, failure in failures.items():
            del self._loaded[name]
            for place in unconfirmed[name]:
                self._responses[place] = wire.error_response(failure)
