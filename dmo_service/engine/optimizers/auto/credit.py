"""Sharing a batch among the moves, by what each has lately gained."""

import numpy as np

from dmo_service.engine.arrays import Indices, Vector
from dmo_service.engine.state import Stateful

_RATE = 0.3
_GREED = 1.5


class Credit(Stateful):
    """Credits the size of a gain. Counting survivors would favour steps too small to matter."""

    saved = ("_merit", "_owed")

    def __init__(self, least_shares: Vector, favourite: int | None = None) -> None:
        self._least = least_shares
        self._merit = least_shares.copy()
        if favourite is not None:
            self._merit[favourite] = least_shares.sum() / 2
        self._owed = np.zeros(len(least_shares))

    def reward(self, moves: Indices, gains: Vector) -> None:
        tried = np.bincount(moves, minlength=len(self._merit))
        mean = np.bincount(moves, gains, len(self._merit)) / np.maximum(tried, 1)
        if total := mean.sum():
            # The moves that were tried divide up the merit that they had between them.
            is_tried = tried > 0
            self._merit += _RATE * is_tried * (mean * (self._merit @ is_tried / total) - self._merit)

    def shares(self) -> Vector:
        merit = (self._merit**_GREED + 1e-12) * (self._least > 0)
        return self._least + merit * ((1 - self._least.sum()) / merit.sum())

    def quotas(self, count: int, least: float) -> list[int]:
        """A move costs time however few points it makes, so each saves up until it is owed `least`."""
        self._owed += count * self.shares()
        due = self._owed * (self._owed >= min(least, self._owed.max()))
        edges = np.rint(due.cumsum() * (count / due.sum()))
        quotas = edges.copy()
        quotas[1:] -= edges[:-1]
        self._owed -= quotas
        return quotas.astype(np.int64).tolist()
