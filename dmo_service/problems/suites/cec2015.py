"""The problems that the CEC 2015 competition (Helbig and Engelbrecht) added to FDA and dMOP."""

from abc import abstractmethod
from math import pi

import numpy as np

from dmo_service.problems.benchmark import CURVE_POINTS, Array
from dmo_service.problems.sampling import grid, thin, undominated
from dmo_service.problems.suites.fda import FDA1, FDA5, DMOP2Cec
from dmo_service.problems.suites.formula import Formula, Moment, UnitTail, power_curve, tail_indices


class DIMP2(FDA1):
    usual_n = 10
    tail_bounds = (-2, 2)

    def target(self, x: Array, now: Moment) -> Array:
        return np.sin(0.5 * pi * now.t + 2 * pi * tail_indices(x) / (x.shape[1] + 1)) ** 2

    def distance(self, error: Array, now: Moment) -> Array:
        return 1 + (error**2 + 2 - 2 * np.cos(3 * pi * error)).sum(axis=1)


class HE2(Formula):
    usual_n = 30
    tail_bounds = (0, 1)
    disconnected = True

    def target(self, x: Array, now: Moment) -> Array:
        return (self._best_g(x[:, :1], now)[:, None] - 1) / 9

    def distance(self, error: Array, now: Moment) -> Array:
        return 1 + 9 * error.mean(axis=1)

    def objectives(self, x: Array, now: Moment) -> Array:
        return self.shape(x[:, :1], self.distance(x[:, 1:], now), now)

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        q = (head[:, 0] / g) ** (now.h / 2)
        return np.column_stack([head, g * (1 - q - q**2 * np.sin(10 * pi * head[:, 0]))])

    def front(self, now: Moment) -> Array:
        u = grid(10_001, 1)
        return thin(undominated(self.shape(u, self._best_g(u, now), now)), CURVE_POINTS)

    def _best_g(self, head: Array, now: Moment) -> Array:
        """For H under about 0.6 the published front, g = 1, is not the true one."""
        # f2 is convex in g wherever it falls at all, so bisect on the sign of its slope.
        low, high = np.ones(len(head)), np.full(len(head), 2.0)
        for _ in range(30 if now.h < 1 else 0):
            middle = (low + high) / 2
            falling = self.shape(head, middle + 1e-7, now)[:, 1] < self.shape(head, middle, now)[:, 1]
            low, high = np.where(falling, middle, low), np.where(falling, high, middle)
        return low


class _Curved(Formula):
    """The reference is the part of the front with f1 <= 1, as in the literature. It does go on beyond."""

    @abstractmethod
    def height(self, x1: Array) -> Array: ...

    def phase(self, x: Array) -> Array:
        return 6 * pi * x[:, :1] + tail_indices(x) * pi / x.shape[1]

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return power_curve(head[:, 0], self.height(head[:, 0]), now.h)

    def objectives(self, x: Array, now: Moment) -> Array:
        squares = (x[:, 1:] - self.target(x, now)) ** 2
        even, odd = squares[:, ::2].mean(axis=1), squares[:, 1::2].mean(axis=1)
        return power_curve(x[:, 0] + 2 * odd, self.height(x[:, 0]) + 2 * even, now.h)


class HE7(_Curved):
    def height(self, x1: Array) -> Array:
        return 2 - np.sqrt(x1)

    def target(self, x: Array, now: Moment) -> Array:
        x1, p = x[:, :1], self.phase(x)
        return (0.3 * x1**2 * np.cos(4 * p) + 0.6 * x1) * np.where(tail_indices(x) % 2, np.cos(p), np.sin(p))


class HE9(_Curved):
    def height(self, x1: Array) -> Array:
        return 2 - x1**2

    def target(self, x: Array, now: Moment) -> Array:
        return np.sin(self.phase(x))


class _Warped(UnitTail):
    """A problem whose tail passes through a piecewise-linear map first."""

    @abstractmethod
    def warp(self, tail: Array, level: float) -> Array: ...

    @abstractmethod
    def unwarp(self, level: float) -> float:
        """A tail value that the map takes to `level`."""

    def level(self, now: Moment) -> float:
        return abs(now.s)

    def target(self, x: Array, now: Moment) -> float:
        return self.unwarp(self.level(now))

    def objectives(self, x: Array, now: Moment) -> Array:
        head, tail, level = x[:, : self.m - 1], x[:, self.m - 1 :], self.level(now)
        return self.shape(head, self.distance(self.warp(tail, level) - level, now), now)


class _Isolated(_Warped):
    def warp(self, tail: Array, level: float) -> Array:
        return np.interp(tail, [0, 0.001, 0.05, 1], [0, level, level, 1])

    def unwarp(self, level: float) -> float:
        return 0.025


class _Deceptive(_Warped):
    def warp(self, tail: Array, level: float) -> Array:
        return np.interp(tail, [0, 0.349, 0.35, 0.351, 1], [0.05, 1, 0, 1, 0.05])

    def unwarp(self, level: float) -> float:
        return 0.35 + 0.001 * level


class FDA5Iso(_Isolated, FDA5):
    pass


class FDA5Dec(_Deceptive, FDA5):
    pass


class DMOP2Iso(_Isolated, DMOP2Cec):
    def level(self, now: Moment) -> float:
        return now.s


class DMOP2Dec(_Deceptive, DMOP2Cec):
    pass
