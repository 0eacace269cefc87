"""The pattern that the synthetic problems share.

The first m - 1 variables, the head, place a point along the front. The others, the tail, have a moving
target, and their distance from it, g >= 1, pushes the point away from the front.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache
from math import isqrt, pi, sin
from typing import ClassVar

import numpy as np
from scipy.stats import qmc

from dmo_service.problems.benchmark import CURVE_POINTS, SURFACE_POINTS, Array
from dmo_service.problems.sampling import grid, undominated


@dataclass(frozen=True)
class Moment:
    """The time t of an environment, and how many changes led to it."""

    t: float
    change: int = 0

    @property
    def s(self) -> float:
        return sin(0.5 * pi * self.t)

    @property
    def h(self) -> float:
        """The exponent H that bends many of the fronts between convex and concave."""
        return 1.25 + 0.75 * self.s


def floor(value: float | Array) -> Array:
    """Rounds first, because sin(2 pi) is -2e-16 and its plain floor would give another problem."""
    return np.floor(np.round(value, 12))


def power_curve(f1: Array, g: Array | float, exponent: Array | float) -> Array:
    return np.column_stack([f1, g * (1 - (f1 / g) ** exponent)])


def sphere(radius: Array, latitude: Array, longitude: Array) -> Array:
    """The angles are in quarter turns."""
    a, b = pi / 2 * latitude, pi / 2 * longitude
    return scaled(radius, np.cos(a) * np.cos(b), np.cos(a) * np.sin(b), np.sin(a))


def scaled(g: Array, *columns: Array) -> Array:
    return g[:, None] * np.column_stack(columns)


class Formula(ABC):
    """One synthetic problem, for any number of variables. Every objective is minimised."""

    m: ClassVar[int] = 2
    usual_n: ClassVar[int] = 10
    constraint_count: ClassVar[int] = 0
    head_bounds: ClassVar[tuple[float, float]] = (0, 1)
    tail_bounds: ClassVar[tuple[float, float]] = (-1, 1)
    disconnected: ClassVar[bool] = False
    """Whether some heads are dominated even with a perfect tail."""

    @abstractmethod
    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        """The objectives."""

    def target(self, x: Array, now: Moment) -> Array | float:
        """The best tail. It may depend on the head."""
        return now.s

    def distance(self, error: Array, now: Moment) -> Array:
        """g, from the tail minus its target."""
        return 1 + (error**2).sum(axis=1)

    def head_column(self, n: int, now: Moment) -> int:
        """The column that plays the part of the first variable, for the problems in which that moves."""
        return 0

    def best_head(self, u: Array, now: Moment) -> Array:
        """The heads of the Pareto set, for `u` in the unit interval or square."""
        low, high = self.head_bounds
        return low + (high - low) * u

    def objectives(self, x: Array, now: Moment) -> Array:
        x = self._head_first(x, now)
        head, tail = x[:, : self.m - 1], x[:, self.m - 1 :]
        return self.shape(head, self.distance(tail - self.target(x, now), now), now)

    def constraints(self, objectives: Array, now: Moment) -> Array:
        return np.empty((len(objectives), 0))

    def pareto_set(self, u: Array, n: int, now: Moment) -> Array:
        """Points with a perfect tail. A disconnected or constrained front uses only some of them."""
        x = np.zeros((len(u), n))
        x[:, : self.m - 1] = self.best_head(u, now)
        x[:, self.m - 1 :] = self.target(x, now)
        return self._head_first(x, now)

    def front(self, now: Moment) -> Array:
        u = _dense_square() if self.disconnected else self.front_parameters()
        objectives = self.shape(self.best_head(u, now), np.ones(len(u)), now)
        return undominated(objectives)[:SURFACE_POINTS] if self.disconnected else objectives

    def front_parameters(self) -> Array:
        return grid(CURVE_POINTS, 1) if self.m == 2 else grid(isqrt(SURFACE_POINTS), 2)

    def _head_first(self, x: Array, now: Moment) -> Array:
        """Swaps the head's column with the first, so it is its own inverse."""
        column = self.head_column(x.shape[1], now)
        if column:
            x = x.copy()
            x[:, [0, column]] = x[:, [column, 0]]
        return x


@cache
def _dense_square() -> Array:
    """A sequence whose every prefix is evenly spread, then a fine grid that exposes its dominated points."""
    return np.vstack([qmc.Halton(2, scramble=False).random(40_000), grid(401, 2)])


class Spherical(Formula):
    """A problem whose front is a whole octant of a sphere, which a grid of angles would crowd at the pole."""

    m = 3

    def front_parameters(self) -> Array:
        # Whole-number triples with a sum of 69 are 2,485 directions, the most that fit in SURFACE_POINTS.
        total = (isqrt(8 * SURFACE_POINTS + 1) - 3) // 2
        i, j = np.triu_indices(total + 1)
        a, b, c = i, j - i, total - j
        return np.column_stack([np.arctan2(c, np.hypot(a, b)), np.arctan2(b, a)]) / (pi / 2)


class UnitTail(Formula):
    """A problem whose tail lies in [0, 1] and follows |s|."""

    tail_bounds = (0, 1)

    def target(self, x: Array, now: Moment) -> Array | float:
        return abs(now.s)


def tail_indices(x: Array, m: int = 2) -> Array:
    """The papers' index i, which starts at 1, of each tail variable."""
    return np.arange(m, x.shape[1] + 1, dtype=float)
