"""The few directions in which the best points differ, along the front and from one environment to the next.

A system has fewer causes of change than variables. What lies outside those directions is mostly error.
"""

import numpy as np

from dmo_service.engine.arrays import Matrix
from dmo_service.engine.optimizers.auto.moves import Brood, Moves
from dmo_service.engine.state import Stateful

_MOST_AXES = 12
_LEARN_EVERY = 2
_ROWS_PER_ENVIRONMENT, _PAST_ROWS, _PRESENT_ROWS = 10, 150, 100
# An axis is taken for error unless its variance is this many times the median axis's.
_ERROR_FACTOR = 3.0
# In standard deviations of the points.
_SHORTEST_ROAM, _LONGEST_ROAM = 0.05, 2.0


class Subspace(Stateful):
    saved = ("_past", "_present", "_centre", "_axes", "_variances", "_rounds")

    def __init__(self, size: int) -> None:
        self._past = self._present = self._axes = np.empty((0, size))
        self._centre, self._variances = np.zeros(size), np.empty(0)
        self._rounds = 0

    def start(self) -> None:
        every = max(len(self._present) // _ROWS_PER_ENVIRONMENT, 1)
        self._past = np.concatenate([self._past, self._present[every // 2 :: every]])[-_PAST_ROWS:]
        self._present = self._present[:0]

    def learn(self, moves: Moves) -> None:
        """One step of subspace iteration from the last axes, which costs little however many variables."""
        self._present = moves.x[moves.parents(_PRESENT_ROWS)]
        self._rounds += 1
        if self._rounds % _LEARN_EVERY and len(self._axes):
            return
        rows = np.concatenate([self._past, self._present])
        self._centre = rows.mean(axis=0)
        rows -= self._centre
        if not len(self._axes):
            self._axes = moves.rng.standard_normal((min(_MOST_AXES, rows.shape[1]), rows.shape[1]))
        basis = np.linalg.qr(rows.T @ (rows @ self._axes.T) + 1e-12 * self._axes.T).Q
        along = rows @ basis
        variances, turn = np.linalg.eigh(along.T @ along / len(rows))
        self._variances, self._axes = np.maximum(variances, 1e-24), turn.T @ basis.T

    def cleaned(self, x: Matrix) -> Matrix:
        error = _ERROR_FACTOR * self._variances[(len(self._variances) - 1) // 2]
        kept = np.maximum(1 - (error / self._variances) ** 2, 0)
        return self._centre + ((x - self._centre) @ self._axes.T * kept) @ self._axes

    def roam(self, moves: Moves, count: int) -> Brood:
        """Steps of all lengths, up to as far as the best points have ever been apart."""
        rows, rng = moves.parents(count), moves.rng
        lengths = _SHORTEST_ROAM * (_LONGEST_ROAM / _SHORTEST_ROAM) ** rng.random((count, 1))
        steps = (rng.standard_normal((count, len(self._axes))) * np.sqrt(self._variances)) @ self._axes
        return Brood(rows, moves.x[rows] + lengths * steps)
