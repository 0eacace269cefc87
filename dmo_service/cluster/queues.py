"""Requests on their way to the actors: in order for each tracker, in turns between trackers, and bounded."""

import asyncio
import itertools
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dmo_client import limits, wire
from dmo_client.errors import DmoError, Overloaded, Unavailable
from dmo_client.v1 import service_pb2 as rpc
from dmo_service.cluster import placement

Answer = asyncio.Future[rpc.TrackResponse]
Submit = Callable[[rpc.TrackRequest], Answer]


def refusal(error: DmoError) -> Answer:
    answer: Answer = asyncio.get_running_loop().create_future()
    answer.set_result(wire.error_response(error))
    return answer


class Load(NamedTuple):
    requests: int
    size: int


TRACKER_CAPACITY = Load(512, 2 * limits.MESSAGE_BYTES)
GATEWAY_CAPACITY = Load(16_384, 8 * limits.MESSAGE_BYTES)
GROUP_CAPACITY = Load(64, 2**20)
"""Of one call to an actor. A larger request travels alone."""


@dataclass
class _Usage:
    requests: int = 0
    size: int = 0

    def has_room(self, payload: bytes, capacity: Load) -> bool:
        return self.requests < capacity.requests and self.size + len(payload) <= capacity.size

    def count(self, payload: bytes, sign: int = 1) -> None:
        self.requests += sign
        self.size += sign * len(payload)


class Queued(NamedTuple):
    tracker: str
    payload: bytes
    answer: Answer
    since: float
    is_suspect: bool
    """It travels alone, so that no other request is blamed with it."""


@dataclass
class _Backlog:
    waiting: deque[Queued] = field(default_factory=deque)
    usage: _Usage = field(default_factory=_Usage)

    @property
    def is_with_an_actor(self) -> bool:
        return len(self.waiting) < self.usage.requests


class Queues:
    """A tracker's requests are with one actor at a time, so they stay in order even while it moves."""

    def __init__(self, wake: Callable[[str], None]) -> None:
        """`wake` is called with an actor's name when there is something for it to `take`."""
        self._wake = wake
        self._backlogs: dict[str, _Backlog] = {}
        self._actors: frozenset[str] = frozenset()
        # For each actor, the trackers that wait for it, next first.
        self._turns: dict[str, OrderedDict[str, _Backlog]] = {}
        self.usage = _Usage()

    @property
    def deepest(self) -> int:
        return max((backlog.usage.requests for backlog in self._backlogs.values()), default=0)

    def place_on(self, actors: Iterable[str]) -> None:
        self._actors = frozenset(actors)
        self._turns = {actor: OrderedDict() for actor in self._actors}
        for tracker, backlog in self._backlogs.items():
            if not backlog.is_with_an_actor:
                self._line_up(tracker)

    def add(self, tracker: str, payload: bytes, is_suspect: bool = False) -> Answer:
        backlog = self._backlogs.get(tracker) or _Backlog()
        if not backlog.usage.has_room(payload, TRACKER_CAPACITY):
            return refusal(Overloaded("this tracker's queue is full"))
        if not self.usage.has_room(payload, GATEWAY_CAPACITY):
            return refusal(Overloaded("the gateway's queue is full"))
        answer: Answer = asyncio.get_running_loop().create_future()
        backlog.waiting.append(Queued(tracker, payload, answer, time.monotonic(), is_suspect))
        backlog.usage.count(payload)
        self.usage.count(payload)
        if tracker not in self._backlogs:
            self._backlogs[tracker] = backlog
            self._line_up(tracker)
        return answer

    def take(self, actor: str) -> list[Queued]:
        """A request of each waiting tracker, then a second of each, and so on. `settle` must follow."""
        turns = self._turns.get(actor, OrderedDict())
        backlogs = deque(itertools.islice(turns.values(), GROUP_CAPACITY.requests))
        group: list[Queued] = []
        usage = _Usage()
        while backlogs and (not group or _may_join(backlogs[0].waiting[0], group, usage)):
            backlog = backlogs.popleft()
            group.append(request := backlog.waiting.popleft())
            usage.count(request.payload)
            turns.pop(request.tracker, None)
            if backlog.waiting:
                backlogs.append(backlog)
        return group

    def settle(self, group: Sequence[Queued], responses: Sequence[rpc.TrackResponse]) -> None:
        """Answers the first requests of a group. The rest wait again, and keep their places."""
        served, unserved = group[: len(responses)], group[len(responses) :]
        for request in reversed(unserved):
            self._backlogs[request.tracker].waiting.appendleft(request)
            self._line_up(request.tracker, is_next=True)
        for request, response in zip(served, responses, strict=True):
            self._answer(request, response)
        for tracker in dict.fromkeys(request.tracker for request in served):
            if tracker in self._backlogs:
                self._line_up(tracker)

    def expire(self, seconds: float) -> None:
        """Refuses all that waits for any tracker whose next request has waited that long."""
        error: DmoError = Unavailable(f"no actor has been running for {seconds:g} s")
        if self._actors:
            error = Overloaded(f"the tracker's actor has been busy for {seconds:g} s")
        for tracker, backlog in list(self._backlogs.items()):
            if backlog.waiting and time.monotonic() - backlog.waiting[0].since >= seconds:
                while backlog.waiting:
                    self._answer(backlog.waiting.popleft(), wire.error_response(error))
                if self._actors:
                    self._turns[placement.home(tracker, self._actors)].pop(tracker, None)

    def _line_up(self, tracker: str, is_next: bool = False) -> None:
        if self._actors:
            actor = placement.home(tracker, self._actors)
            self._turns[actor][tracker] = self._backlogs[tracker]
            self._turns[actor].move_to_end(tracker, last=not is_next)
            self._wake(actor)

    def _answer(self, request: Queued, response: rpc.TrackResponse) -> None:
        usage = self._backlogs[request.tracker].usage
        usage.count(request.payload, -1)
        self.usage.count(request.payload, -1)
        if not usage.requests:
            del self._backlogs[request.tracker]
        if not request.answer.cancelled():
            request.answer.set_result(response)


def _may_join(request: Queued, group: list[Queued], usage: _Usage) -> bool:
    return usage.has_room(request.payload, GROUP_CAPACITY) and not (request.is_suspect or group[0].is_suspect)
