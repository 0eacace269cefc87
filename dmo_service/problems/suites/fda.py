"""FDA1-5 (Farina, Deb and Amato, 2004) and dMOP1-3 (Goh and Tan, 2009)."""

from math import pi, sin
from typing import ClassVar

import numpy as np

from dmo_service.problems.benchmark import Array
from dmo_service.problems.suites.formula import Formula, Moment, Spherical, UnitTail, power_curve, sphere


class FDA1(Formula):
    usual_n = 20

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return power_curve(head[:, 0], g, 0.5)


class FDA2(Formula):
    """As repaired by Deb, Rao and Karthik (2007): the 2004 form's stated optimum is dominated."""

    usual_n = 13

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return power_curve(head[:, 0], g, 2 ** self._bend(now))

    def target(self, x: Array, now: Moment) -> Array:
        n = x.shape[1]
        return np.where(np.arange(1, n) < n // 2, 0, self._bend(now) / 4)

    def objectives(self, x: Array, now: Moment) -> Array:
        # The first part of the tail sets the distance, and the rest the curvature.
        near, far = np.split((x[:, 1:] - self.target(x, now)) ** 2, [x.shape[1] // 2 - 1], axis=1)
        return power_curve(x[:, 0], 1 + near.sum(axis=1), 2 ** (self._bend(now) + far.sum(axis=1)))

    def _bend(self, now: Moment) -> float:
        return 2 * sin(0.5 * pi * (now.t - 1))


class FDA3(UnitTail):
    usual_n = 30
    tail_bounds = (-1, 1)

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return power_curve(head[:, 0] ** 10 ** (2 * now.s), g + abs(now.s), 0.5)

    def best_head(self, u: Array, now: Moment) -> Array:
        return u**10 ** (-2 * now.s)


class FDA4(Spherical, UnitTail):
    usual_n = 12

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return sphere(g, head[:, 0], head[:, 1])


class FDA5(FDA4):
    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return super().shape(head ** self._crowding(now), g + abs(now.s), now)

    def best_head(self, u: Array, now: Moment) -> Array:
        return u ** (1 / self._crowding(now))

    def _crowding(self, now: Moment) -> float:
        return 1 + 100 * now.s**4


class DMOP2(Formula):
    """The tail spans [-1, 1]. The [0, 1] of many sources puts the optimum out of reach when s < 0."""

    weight: ClassVar[float] = 1

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return power_curve(head[:, 0], g, now.h)

    def distance(self, error: Array, now: Moment) -> Array:
        return 1 + self.weight * (error**2).sum(axis=1)


class DMOP2Cec(DMOP2):
    weight = 9


class DMOP1(DMOP2Cec):
    def target(self, x: Array, now: Moment) -> float:
        return 0


class DMOP3(UnitTail, DMOP2):
    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return power_curve(head[:, 0], g, 0.5)

    def head_column(self, n: int, now: Moment) -> int:
        # The paper draws it at random. Hashing the time lets separate evaluators agree on it.
        tick = int(1000 * now.t + 0.5)
        return n * (tick * tick * 2654435761 % 2**32) // 2**32


class DMOP3Cec(DMOP3):
    weight = 9
