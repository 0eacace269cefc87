"""DCF1-10: constraints that change with time. In DCF1 and DCF4 nothing else does."""

from math import cos, pi, sin

import numpy as np

from dmo_service.problems.benchmark import Array
from dmo_service.problems.suites.constrained import Constrained
from dmo_service.problems.suites.df import DF2
from dmo_service.problems.suites.formula import Moment, floor, scaled


class _Line(Constrained):
    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return scaled(g, head, 1 - head)


class _Arc(Constrained):
    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return scaled(g, head, np.sqrt(1 - head**2))


class DCF1(_Line):
    def target(self, x: Array, now: Moment) -> float:
        return 0.5

    def limits(self, f1: Array, f2: Array, now: Moment) -> list[Array]:
        return [(0.7 + abs(now.s)) ** 2 - f1**2 - f2**2]


class DCF2(Constrained, DF2):
    largest_g = 3

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return scaled(g, head, 1 - head**2)

    def limits(self, f1: Array, f2: Array, now: Moment) -> list[Array]:
        theta = -0.15 * pi
        along, above = sin(theta) * f2 + cos(theta) * f1, cos(theta) * f2 - sin(theta) * f1
        return [above - np.abs(2 * np.sin(4 * pi * along)) ** 6]


class DCF3(_Arc):
    def limits(self, f1: Array, f2: Array, now: Moment) -> list[Array]:
        beyond = f1**2 + f2**2 - 2
        return [-beyond * (beyond + (0.5 - 0.4 * now.s) * np.sin(10 * np.arctan2(f2, f1)))]


class DCF4(_Arc):
    def target(self, x: Array, now: Moment) -> float:
        return 0

    def limits(self, f1: Array, f2: Array, now: Moment) -> list[Array]:
        w = f2 + 0.3 * np.sin(4 * pi * f1)
        return [(3 - cos(pi * now.t) - np.exp(f1) - w) * (3.1 - f1 - 0.3 * f1**2 - w)]


class DCF5(Constrained):
    constraint_count = 2

    def distance(self, error: Array, now: Moment) -> Array:
        return 1 + (error**2 + np.sin(0.5 * pi * error) ** 2).sum(axis=1)

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        w = 0.2 * now.s * np.sin(pi * head)
        return scaled(g, head + w, np.maximum(0, 1 - head + w))

    def limits(self, f1: Array, f2: Array, now: Moment) -> list[Array]:
        return [-(f1 + 2 * f2 - 1) * (f1 + 0.5 * f2 - 0.5), f1**2 + f2**2 - 1.96]


class DCF6(_Arc):
    def limits(self, f1: Array, f2: Array, now: Moment) -> list[Array]:
        angle = np.arctan2(f2, f1) if floor(now.s) >= 0 else np.arctan2(f1, f2)
        lobe, swing = np.abs(np.cos(5 * angle**4)) ** 6, 0.7 * abs(now.s)
        return [(f1 / (0.9 + (0.1 + swing) * lobe)) ** 2 + (f2 / (0.9 + (0.8 - swing) * lobe)) ** 2 - 1.1]


class DCF7(_Line):
    def distance(self, error: Array, now: Moment) -> Array:
        return 1 + ((error**2 - np.cos(pi * error) + 1) ** 2).sum(axis=1)

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return super().shape(head, g, now) + abs(now.s)

    def limits(self, f1: Array, f2: Array, now: Moment) -> list[Array]:
        value = 1 + np.abs(np.sin(5 * pi * (f1 - f2 + 1))) - f1 - f2
        return [np.where(np.abs(value) <= 1e-8, 0, value)]


class DCF8(_Line):
    constraint_count = 2

    def limits(self, f1: Array, f2: Array, now: Moment) -> list[Array]:
        total = f1 + f2
        ripple = 0.03 * np.sin(floor(10 * now.s) * pi * f1)
        return [1.2 + ripple - total, -(total - 2.2 - now.s**2) * (total - 3.5)]


class DCF9(_Line):
    constraint_count = 2

    def limits(self, f1: Array, f2: Array, now: Moment) -> list[Array]:
        c = cos(0.5 * pi * now.t)
        level = (now.s - c) * f1 - (now.s + c) * f2 - 2.2 * (1 - c)
        return [-(level + 1.3) * (level + 1.8), -(level + 2.6) * (level + 3.1)]


class DCF10(_Arc):
    def distance(self, error: Array, now: Moment) -> Array:
        return 1 + (error**2 - np.cos(pi * error) + 1).sum(axis=1)

    def limits(self, f1: Array, f2: Array, now: Moment) -> list[Array]:
        square, w = f1**2 + f2**2, (1 - abs(now.s)) * np.abs(np.sin(8 * np.arctan2(f2, f1))) ** 12
        return [-(square - (1.4 + 0.5 * abs(now.s) + w) ** 2) * (square - (1.4 - w) ** 2)]
