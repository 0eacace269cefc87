"""F5-F10 (Zhou, Jin and Zhang, 2014), in the form in common use and in that of the authors' own program."""

from abc import abstractmethod
from math import cos, pi, sin

import numpy as np

from dmo_service.problems.benchmark import Array
from dmo_service.problems.suites.formula import Formula, Moment, Spherical, floor, sphere, tail_indices


def _exponent(now: Moment) -> float:
    return 1.25 + 0.75 * sin(pi * now.t)


class _Travelling(Formula):
    """A curved Pareto set that is carried along a path (a, b)."""

    usual_n = 20
    head_bounds = tail_bounds = (0, 5)

    def __init__(self, authors_code: bool = False) -> None:
        self.authors_code = authors_code

    @abstractmethod
    def path(self, t: float) -> tuple[float, float]: ...

    def offset(self, w: Array, now: Moment) -> Array:
        return 1 - w

    def best_head(self, u: Array, now: Moment) -> Array:
        return self._place(now)[0] + u

    def target(self, x: Array, now: Moment) -> Array:
        a, b = self._place(now)
        return b + self.offset(np.abs(x[:, :1] - a) ** (_exponent(now) + tail_indices(x) / x.shape[1]), now)

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return np.abs(head - self._place(now)[0] - [0, 1]) ** _exponent(now)

    def objectives(self, x: Array, now: Moment) -> Array:
        squares = (x[:, 1:] - self.target(x, now)) ** 2
        even, odd = squares[:, ::2].sum(axis=1), squares[:, 1::2].sum(axis=1)
        errors = np.column_stack([even / 2, odd / 2] if self.authors_code else [odd, even])
        return self.shape(x[:, :1], np.ones(len(x)), now) + errors

    def _place(self, now: Moment) -> tuple[float, float]:
        return self.path(now.t / 2 if self.authors_code else now.t)


class F5(_Travelling):
    def path(self, t: float) -> tuple[float, float]:
        return 2 * cos(pi * t) + 2, 2 * sin(2 * pi * t) + 2


class F6(_Travelling):
    def path(self, t: float) -> tuple[float, float]:
        radius = 2 * cos(1.5 * pi * t)
        return radius * sin(0.5 * pi * t) + 2, radius * cos(0.5 * pi * t) + 2


class F7(_Travelling):
    def path(self, t: float) -> tuple[float, float]:
        radius = 1 - sin(pi * t)
        return 1.7 * radius * sin(pi * t) + 3.4, 1.4 * radius * cos(pi * t) + 2.1


class F8(Spherical):
    usual_n = 20
    tail_bounds = (-1, 2)

    def __init__(self, authors_code: bool = False) -> None:
        self.authors_code = authors_code

    def target(self, x: Array, now: Moment) -> Array:
        twist = tail_indices(x, 3) / (2 * x.shape[1]) if self.authors_code else 0
        return x[:, :2].mean(axis=1, keepdims=True) ** (_exponent(now) + twist) + now.s

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return sphere(g, *self._angles(head).T)

    def best_head(self, u: Array, now: Moment) -> Array:
        return self._angles(u)

    def _angles(self, head: Array) -> Array:
        return head if self.authors_code else head[:, ::-1]


class F9(F5):
    """Jumps back to the start of its path at each whole time."""

    def path(self, t: float) -> tuple[float, float]:
        return super().path(t - float(floor(t)))


class F10(F5):
    """Flips the shape of the Pareto set at every change."""

    def offset(self, w: Array, now: Moment) -> Array:
        return w if now.change % 2 else 1 - w
