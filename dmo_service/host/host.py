"""Serves requests for many trackers, and answers none before its effect is stored."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import structlog

from dmo_client import wire
from dmo_client.errors import DataLoss, DmoError, InvalidArgument
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.host import catalogue, reads
from dmo_service.host.loaded import LoadedTracker
from dmo_service.host.residents import MEMORY_BYTES, Moved, Residents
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
# A host that takes longer than this may have been frozen and replaced, so it does not take a tracker back.
_SECOND_TRY_SECONDS = 5.0

log = structlog.get_logger()


class Host:
    """For one thread at a time."""

    def __init__(self, store: Store, memory_bytes: int = MEMORY_BYTES) -> None:
        self._store = store
        self.loaded = Residents(store, memory_bytes)
        self._begin([])

    def handle(
        self, requests: Sequence[rpc.TrackRequest], seconds: float = math.inf, reply_bytes: float = math.inf
    ) -> list[rpc.TrackResponse]:
        """Serves the requests in order, in as few transactions as it can.

        Once `seconds` or `reply_bytes` are spent it stops, and the requests with no response are untouched.
        """
        self._begin(requests)
        try:
            for place in range(len(requests)):
                self._serve(place)
                if place + 1 < len(requests):
                    reply_bytes -= self._responses[place].ByteSize()
                    if reply_bytes <= 0 or time.monotonic() - self._started >= seconds:
                        break
            self._commit()
            self.loaded.unload_excess()
            return list(self._responses.values())
        except BaseException:
            # An interrupt, in a notebook say, may have left a tracker half changed.
            self.loaded.forget_all()
            raise
        finally:
            self._begin([])

    def close(self) -> None:
        """Snapshots every tracker, so that the next start, perhaps of another release, replays nothing."""
        self.loaded.unload_all()
        self._store.close()

    def _begin(self, requests: Sequence[rpc.TrackRequest]) -> None:
        self._requests, self._started = requests, time.monotonic()
        self._responses: dict[int, rpc.TrackResponse] = {}
        # For each tracker, the places of the responses that hold only if the next commit succeeds.
        self._unconfirmed: dict[str, list[int]] = {}
        self._tried_again: set[str] = set()

    def _serve(self, place: int) -> None:
        request = self._requests[place]
        operation, name = request.WhichOneof("operation"), wire.addressee(request)
        if operation in _READ_THE_STORE:
            self._commit()
        try:
            self._responses[place] = self._answer(operation, place)
        except DmoError as error:
            self._responses[place] = _refusal(name, error)
        except Exception as error:
            log.exception("request failed", operation=operation, tracker=name)
            self._responses[place] = wire.error_response(DmoError(f"{operation} failed: {error!r}"))
            # Keep what came before this request, and load the tracker afresh without it.
            self._commit()
            self.loaded.forget(name)

    def _answer(self, operation: str | None, place: int) -> rpc.TrackResponse:
        if operation is None:
            raise InvalidArgument("operation: missing")
        request = self._requests[place]
        message = getattr(request, operation)
        if operation in _CATALOGUE:
            if operation == "delete_tracker":
                self.loaded.forget(message.name)
            return rpc.TrackResponse(**{operation: _CATALOGUE[operation](self._store, message)})
        tracker = self.loaded.use(message.name)
        # Even a refusal holds only if this host still owns the tracker.
        self._unconfirmed.setdefault(message.name, []).append(place)
        if operation in _READS:
            return rpc.TrackResponse(**{operation: _READS[operation](tracker, message)})
        return tracker.mutate(operation, request)

    def _commit(self) -> None:
        while self._unconfirmed:
            unconfirmed, self._unconfirmed = self._unconfirmed, {}
            for name, failure in self.loaded.commit(unconfirmed).items():
                if isinstance(failure, Moved) and self._may_try_again(name):
                    self._tried_again.add(name)
                    for place in unconfirmed[name]:
                        self._serve(place)
                else:
                    self._responses.update(dict.fromkeys(unconfirmed[name], _refusal(name, failure)))

    def _may_try_again(self, name: str) -> bool:
        return name not in self._tried_again and time.monotonic() - self._started <= _SECOND_TRY_SECONDS


def _refusal(name: str, error: DmoError) -> rpc.TrackResponse:
    if isinstance(error, DataLoss):
        log.error("stored state is damaged", tracker=name, fault=str(error))
        error = DataLoss(f"{name}: {error}")
    return wire.error_response(error)
