"""Requests and retries, without any I/O.

A call is a generator: it yields what it needs done and is sent the result. The blocking and the asyncio
clients only differ in how they do those things, so all other logic exists once.
"""

import os
import random
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, TypeVar

from dmo_client import limits, wire
from dmo_client.errors import Aborted, Code, InvalidArgument, NotFound, Unavailable, error_for
from dmo_client.v1 import resources_pb2 as pb
from dmo_client.v1 import service_pb2 as rpc

_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 1.0
# Leaves room for what the server adds to a request.
_LARGEST_REQUEST = limits.MESSAGE_BYTES - 4096
# A generator of its own, so that retries do not disturb a program that has seeded `random`.
_JITTER = random.Random()
_QUIET_SECONDS = 1.0


@dataclass(frozen=True)
class Send:
    """Gives a response, in which a broken connection is an error like any other."""

    request: bytes
    timeout: float


@dataclass(frozen=True)
class Pause:
    seconds: float


@dataclass(frozen=True)
class Evaluate:
    function: Callable[[wire.Array], Any]
    x: wire.Array


T = TypeVar("T")
Call = Generator[Send | Pause | Evaluate, Any, T]


def exchange(
    request: rpc.TrackRequest, timeout: float, patience: float | None = None
) -> Call[rpc.TrackResponse]:
    """Sends a request that is safe to repeat, trying again for `patience`, or else `timeout`, seconds."""
    response, _ = yield from _persist(request, timeout, timeout if patience is None else patience)
    return _checked(response)


def _persist(
    request: rpc.TrackRequest, timeout: float, patience: float
) -> Call[tuple[rpc.TrackResponse, bool]]:
    """The first answer that is not worth retrying, and whether an earlier copy may have been applied."""
    payload = request.SerializeToString()
    if len(payload) > _LARGEST_REQUEST:
        raise InvalidArgument(f"the request is {len(payload)} bytes, over the limit of {_LARGEST_REQUEST}")
    started, pause, is_uncertain = time.monotonic(), _FIRST_PAUSE, False
    while True:
        response: rpc.TrackResponse = yield Send(payload, max(started + timeout - time.monotonic(), 0.0))
        if not response.error.retryable:
            return response, is_uncertain
        is_uncertain |= response.error.code == Code.UNAVAILABLE
        if time.monotonic() + pause - started > patience:
            if is_uncertain:
                raise Unavailable(f"{response.error.message} (gave up after {patience:g} s)")
            return response, is_uncertain
        yield Pause(pause * _JITTER.uniform(0.5, 1.0))
        pause = min(2 * pause, _LONGEST_PAUSE)


def _checked(response: rpc.TrackResponse) -> rpc.TrackResponse:
    if response.HasField("error"):
        raise error_for(response.error.code, response.error.message)
    return response


class Session:
    """Talks to one tracker, and to no later tracker of the same name."""

    def __init__(self, tracker: pb.Tracker, timeout: float) -> None:
        self.uid = tracker.uid
        self._name = tracker.name
        self._revision = tracker.status.revision
        self._timeout = timeout
        self._last_answer = time.monotonic()

    def describe(self) -> Call[pb.Tracker]:
        request = rpc.TrackRequest(get_tracker=rpc.GetTrackerRequest(name=self._name))
        tracker = (yield from exchange(request, self._timeout)).get_tracker.tracker
        self._saw(tracker.uid, tracker.status.revision)
        return tracker

    def read(self, request: rpc.TrackRequest, extra_seconds: float = 0.0) -> Call[rpc.TrackResponse]:
        self._operation(request).name = self._name
        return self._accept((yield from exchange(request, self._timeout + extra_seconds)))

    def mutate(self, request: rpc.TrackRequest) -> Call[rpc.TrackResponse]:
        """Applies the request exactly once, or raises."""
        operation = self._operation(request)
        operation.name = self._name
        operation.guard.tracker_uid, operation.guard.request_id = self.uid, os.urandom(16).hex()
        deadline = time.monotonic() + self._timeout
        # If others have moved the tracker past the retry window, a copy that got lost could not be repeated.
        if time.monotonic() - self._last_answer > _QUIET_SECONDS:
            yield from self.describe()
        while True:
            operation.guard.seen_revision = self._revision
            response, is_uncertain = yield from _persist(request, self._timeout, self._timeout)
            if response.error.code != Code.ABORTED or time.monotonic() > deadline:
                return self._accept(_checked(response))
            if is_uncertain:
                raise Aborted(f"the request may or may not have been applied: {response.error.message}")
            # Others have moved the tracker on while this handle was quiet, and no copy has got through.
            yield from self.describe()

    @staticmethod
    def _operation(request: rpc.TrackRequest) -> Any:
        return getattr(request, str(request.WhichOneof("operation")))

    def _accept(self, response: rpc.TrackResponse) -> rpc.TrackResponse:
        header = getattr(response, str(response.WhichOneof("result"))).header
        self._saw(header.tracker_uid, header.revision)
        return response

    def _saw(self, uid: str, revision: int) -> None:
        if uid != self.uid:
            raise NotFound(f"{self._name} was deleted, and the name now belongs to a new tracker")
        self._revision, self._last_answer = max(self._revision, revision), time.monotonic()
