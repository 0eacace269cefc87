"""CTP1-7 (Deb, Pratap and Meyarivan, 2001), and DCTP1-7: the same constraints over a tail that moves."""

from functools import cached_property
from math import cos, pi, sin
from typing import NamedTuple

import numpy as np

from dmo_service.problems.benchmark import CURVE_POINTS, Array
from dmo_service.problems.sampling import thin, undominated
from dmo_service.problems.suites.constrained import Constrained
from dmo_service.problems.suites.formula import Moment, power_curve


class _Wave(NamedTuple):
    """A line at angle `theta` through (0, e), with b-periodic bumps of height a."""

    theta: float
    a: float
    b: float
    c: float
    d: float
    e: float


_WAVES = {
    2: _Wave(-0.2 * pi, 0.2, 10, 1, 6, 1),
    3: _Wave(-0.2 * pi, 0.1, 10, 1, 0.5, 1),
    4: _Wave(-0.2 * pi, 0.75, 10, 1, 0.5, 1),
    5: _Wave(-0.2 * pi, 0.1, 10, 2, 0.5, 1),
    6: _Wave(0.1 * pi, 40, 0.5, 1, 2, -2),
    7: _Wave(-0.05 * pi, 40, 5, 1, 6, 0),
}


class DCTP1(Constrained):
    constraint_count = 2

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return np.column_stack([head, g * np.exp(-head[:, 0] / g)])

    def limits(self, f1: Array, f2: Array, now: Moment) -> list[Array]:
        return [0.858 * np.exp(-0.541 * f1) - f2, 0.728 * np.exp(-0.295 * f1) - f2]


class DCTP(Constrained):
    """Problems 2 to 7."""

    def __init__(self, number: int) -> None:
        self.wave = _WAVES[number]

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return power_curve(head[:, 0], g, 0.5)

    def limits(self, f1: Array, f2: Array, now: Moment) -> list[Array]:
        theta, a, b, c, d, e = self.wave
        along = sin(theta) * (f2 - e) + cos(theta) * f1
        above = cos(theta) * (f2 - e) - sin(theta) * f1
        return [a * np.abs(np.sin(b * pi * along**c)) ** d - above]

    def front(self, now: Moment) -> Array:
        return self._fixed_front

    @cached_property
    def _fixed_front(self) -> Array:
        front = super().front(Moment(0))
        theta, _, b, c, d, e = self.wave
        if d >= 1:
            return front
        # Between sharp bumps the feasible region touches the line at single points, which no grid hits.
        along = (np.arange(2 * b) / b) ** (1 / c)
        tips = np.column_stack([along * cos(theta), e + along * sin(theta)])
        tips = tips[tips[:, 0] <= 1]
        # Beside a tip a grid finds only the wall of a channel. CTP5 alone has a true arc, at its start.
        arc = front[(front[:, 0] > 0) & (front[:, 0] < tips[1, 0])] if c > 1 else front[:0]
        return undominated(np.vstack([thin(arc, CURVE_POINTS - len(tips)), tips]))


class _Static(Constrained):
    tail_bounds = (0, 1)

    def target(self, x: Array, now: Moment) -> float:
        return 0

    def distance(self, error: Array, now: Moment) -> Array:
        return 1 + error.sum(axis=1)


class CTP1(_Static, DCTP1):
    pass


class CTP(_Static, DCTP):
    pass
