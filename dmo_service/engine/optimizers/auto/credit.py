"""Sharing a batch among the moves, by what each has lately gained."""

import numpy as np

from dmo_service.engine.arrays import Indices, Vector
from dmo_service.engine.state import Stateful

_RATE = 0.3
_GREED = 1.5


class Credit(Stateful):
    """Credits the size of a gain. Counting survivors would favour steps too small to matter."""

    saved = ("_merit",)

    def __init__(self, least_shares: Vector) -> None:
        self._least = least_shares
        self._merit = least_shares.copy()

    def reward(self, moves: Indices, gains: Vector) -> None:
        tried = np.bincount(moves, minlength=len(self._merit))
        mean = np.bincount(moves, gains, len(self._merit)) / np.maximum(tried, 1)
        if mean.any():
            self._merit += _RATE * (tried > 0) * (mean / mean.sum() - self._merit)

    def quotas(self, count: int, rng: np.random.Generator) -> Indices:
        merit = (self._merit**_GREED + 1e-12) * (self._least > 0)
        shares = self._least + (1 - self._least.sum()) * merit / merit.sum()
        edges = np.minimum(np.floor(count * shares.cumsum() + rng.random()), count).astype(np.int64)
        edges[-1] = count
        return np.diff(edges, prepend=0)
