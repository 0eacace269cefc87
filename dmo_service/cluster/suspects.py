"""Requests that an actor was serving when it was lost.

Clients repeat such a request. If it is the cause, through a crash in a plug-in or by using up the memory, it
would go on to end every other actor.
"""

import hashlib
import time
from collections.abc import Iterable

MOST_LOSSES = 3
REMEMBERED_SECONDS = 600


class Suspects:
    """A repeat is known by its bytes."""

    def __init__(self) -> None:
        self._losses: dict[bytes, tuple[int, float]] = {}  # how many, and when the last was

    def losses(self, payload: bytes) -> int:
        return self._losses.get(_digest(payload), (0, 0.0))[0] if self._losses else 0

    def blame(self, payloads: Iterable[bytes]) -> None:
        for payload in set(payloads):
            self._losses[_digest(payload)] = self.losses(payload) + 1, time.monotonic()

    def clear(self, payload: bytes) -> None:
        """Call it when the request has been served. Reads of one kind all have the same bytes."""
        self._losses.pop(_digest(payload), None)

    def forget_old(self) -> None:
        oldest = time.monotonic() - REMEMBERED_SECONDS
        self._losses = {digest: seen for digest, seen in self._losses.items() if seen[1] > oldest}


def _digest(payload: bytes) -> bytes:
    return hashlib.sha256(payload).digest()
