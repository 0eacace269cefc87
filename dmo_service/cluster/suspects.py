"""Requests that an actor was serving when it was lost.

Clients repeat such a request, and a control loop soon sends another like it. If it is the cause, through a
crash in a plug-in or by using up the memory, it would go on to end every other actor.
"""

import hashlib
import math
import time
from collections.abc import Iterable
from typing import NamedTuple

from dmo_client.errors import DmoError

MOST_LOSSES = 3
PAUSE_SECONDS, REMEMBERED_SECONDS = 300, 600


class _Record(NamedTuple):
    times: int = 0
    last: float = -math.inf

    @property
    def age(self) -> float:
        return time.monotonic() - self.last


class Suspects:
    """A request is given up after some losses, and a tracker is paused if that happens to it again."""

    def __init__(self) -> None:
        self._losses: dict[bytes, _Record] = {}  # by digest, as a repeat has the same bytes
        self._given_up: dict[str, _Record] = {}  # by tracker

    def includes(self, tracker: str, payload: bytes) -> bool:
        return tracker in self._given_up or self._losses_of(payload) > 0

    def objection(self, tracker: str, payload: bytes) -> DmoError | None:
        if (record := self._given_up.get(tracker)) is None:
            return None
        if record.times > 1 and record.age < PAUSE_SECONDS:
            seconds = math.ceil(PAUSE_SECONDS - record.age)
            return DmoError(
                f"actors keep being lost while serving this tracker; it is paused for {seconds} s"
            )
        if (losses := self._losses_of(payload)) >= MOST_LOSSES:
            return DmoError(f"{losses} actors were lost while serving this request; it is not tried again")
        return None

    def blame(self, requests: Iterable[tuple[str, bytes]]) -> None:
        """Takes the tracker and the bytes of each request that a lost actor had in hand."""
        now = time.monotonic()
        for tracker, payload in set(requests):
            losses = self._losses_of(payload) + 1
            self._losses[_digest(payload)] = _Record(losses, now)
            if losses >= MOST_LOSSES or tracker in self._given_up:
                self._given_up[tracker] = _Record(self._given_up.get(tracker, _Record()).times + 1, now)

    def clear(self, payload: bytes) -> None:
        """Call it when the request has been served. Reads of one kind all have the same bytes."""
        self._losses.pop(_digest(payload), None)

    def forget(self, tracker: str) -> None:
        self._given_up.pop(tracker, None)

    def forget_old(self) -> None:
        self._losses = {key: seen for key, seen in self._losses.items() if seen.age < REMEMBERED_SECONDS}
        self._given_up = {key: seen for key, seen in self._given_up.items() if seen.age < REMEMBERED_SECONDS}

    def _losses_of(self, payload: bytes) -> int:
        return self._losses.get(_digest(payload), _Record()).times if self._losses else 0


def _digest(payload: bytes) -> bytes:
    return hashlib.sha256(payload).digest()
