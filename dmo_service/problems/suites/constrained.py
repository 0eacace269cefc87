"""The front of a problem whose constraints cut its objective space."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from dmo_service.problems.benchmark import CURVE_POINTS, Array
from dmo_service.problems.sampling import grid, thin, undominated
from dmo_service.problems.suites.formula import Formula, Moment

_HEADS = 4001
_G_STEP = 0.005
_BISECTIONS = 25


class Constrained(Formula):
    constraint_count = 1
    largest_g: ClassVar[float] = 5

    @abstractmethod
    def limits(self, f1: Array, f2: Array, now: Moment) -> list[Array]:
        """The constraints, each met at or below 0."""

    def constraints(self, objectives: Array, now: Moment) -> Array:
        return np.column_stack(self.limits(objectives[:, 0], objectives[:, 1], now))

    def front(self, now: Moment) -> Array:
        return thin(undominated(self.boundary(now)), CURVE_POINTS)

    def boundary(self, now: Moment) -> Array:
        """For each head that has one, the objectives at its smallest feasible g."""
        head = grid(_HEADS, 1)
        high = np.full(_HEADS, np.nan)
        unsolved = np.arange(_HEADS)
        for g in np.arange(1, self.largest_g + _G_STEP / 2, _G_STEP):
            feasible = self._feasible(head[unsolved], np.full(len(unsolved), g), now)
            high[unsolved[feasible]] = g
            unsolved = unsolved[~feasible]
            if not len(unsolved):
                break
        head, high = np.delete(head, unsolved, axis=0), np.delete(high, unsolved)
        low = np.maximum(high - _G_STEP, 1)
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            feasible = self._feasible(head, middle, now)
            low, high = np.where(feasible, low, middle), np.where(feasible, middle, high)
        return self.shape(head, high, now)

    def _feasible(self, head: Array, g: Array, now: Moment) -> NDArray[np.bool_]:
        return self.constraints(self.shape(head, g, now), now).max(axis=1) <= 0
