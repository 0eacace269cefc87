"""Keeps the dashboard's share of the server small, however many pages are open and whatever they show."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

T = TypeVar("T")

# A read that waited behind a slow request has cost less than it seems, so the rest is capped.
_REST_PER_READ, _LONGEST_REST_SECONDS = 30, 30.0


class Pace:
    """After each read comes a rest that is many times as long."""

    def __init__(self, least_seconds: float = 0.0, most_seconds: float = _LONGEST_REST_SECONDS) -> None:
        self._least, self._most = least_seconds, most_seconds
        self._rested_at = self._last_took = 0.0

    @property
    def is_resting(self) -> bool:
        return time.monotonic() < self._rested_at

    @contextmanager
    def reading(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        now = time.monotonic()
        # One slow read may only have had to load the tracker, so it takes two in a row to slow the pace.
        cost, self._last_took = min(self._last_took, now - started), now - started
        rest = max(self._rested_at - now, 0) + _REST_PER_READ * cost
        self._rested_at = now + min(max(rest, self._least), self._most)


class Shared(Generic[T]):
    """One answer for all the pages that want it. A read that fails leaves the next page to try again."""

    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._lock = asyncio.Lock()
        self._answer: T | None = None
        self._read_at = 0.0

    @property
    def age(self) -> float:
        return time.monotonic() - self._read_at

    async def get(
        self, read: Callable[[], Awaitable[T]], will_do: Callable[[T], bool] = lambda _: False
    ) -> T:
        """The last answer while resting, or if that `will_do`; otherwise a new one."""
        async with self._lock:
            if self._answer is None or not (self._pace.is_resting or will_do(self._answer)):
                with self._pace.reading():
                    self._answer = await read()
                self._read_at = time.monotonic()
            return self._answer
