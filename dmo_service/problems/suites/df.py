"""DF1-14 (Jiang et al., CEC 2018). We follow the competition's program, and its report for DF13."""

from math import cos, pi, sin

import numpy as np

from dmo_service.problems.benchmark import Array
from dmo_service.problems.suites.formula import (
    Formula,
    Moment,
    UnitTail,
    floor,
    power_curve,
    scaled,
    sphere,
    tail_indices,
)


class DF1(UnitTail):
    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return power_curve(head[:, 0], g, now.h)


class DF2(UnitTail):
    def head_column(self, n: int, now: Moment) -> int:
        return int(floor((n - 1) * abs(now.s)))

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return power_curve(head[:, 0], g, 0.5)


class DF3(Formula):
    tail_bounds = (-1, 2)

    def target(self, x: Array, now: Moment) -> Array:
        return now.s + x[:, :1] ** (1.5 + now.s)

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return power_curve(head[:, 0], g, 1.5 + now.s)


class DF4(Formula):
    head_bounds = tail_bounds = (-2, 2)

    def target(self, x: Array, now: Moment) -> Array:
        return now.s * (x[:, :1] / max(abs(now.s), self._end(now))) ** 2 / tail_indices(x)

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return g[:, None] * np.abs(head - [now.s, self._end(now)]) ** (1.5 + now.s)

    def best_head(self, u: Array, now: Moment) -> Array:
        # The far end can lie past the bound, where no optimizer could follow.
        return now.s + u * (min(self._end(now), 2) - now.s)

    def _end(self, now: Moment) -> float:
        return now.s + 1 + abs(cos(0.5 * pi * now.t))


class DF5(Formula):
    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        w = 0.02 * np.sin(floor(10 * now.s) * pi * head)
        return scaled(g, head + w, 1 - head + w)


class DF6(Formula):
    def distance(self, error: Array, now: Moment) -> Array:
        return 1 + (abs(now.s) * error**2 - 10 * np.cos(2 * pi * error) + 10).sum(axis=1)

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        w, power = 0.1 * np.sin(3 * pi * head), 0.2 + 2.8 * abs(now.s)
        return scaled(g, (head + w) ** power, np.maximum(1 - head + w, 0) ** power)


class DF7(Formula):
    head_bounds = (1, 4)
    tail_bounds = (0, 1)

    def target(self, x: Array, now: Moment) -> Array:
        return 1 / (1 + np.exp(5 * cos(0.5 * pi * now.t) * (x[:, :1] - 2.5)))

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        return scaled(g, (1 + now.t) / head, head / (1 + now.t))


class DF8(Formula):
    def target(self, x: Array, now: Moment) -> Array:
        return now.s * np.sin(4 * pi * x[:, :1]) / (1 + abs(now.s))

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        w, power = 0.1 * np.sin(3 * pi * head), 2.25 + 2 * cos(2 * pi * now.t)
        return scaled(g, head + w, np.maximum(1 - head + w, 0) ** power)


class DF9(Formula):
    def target(self, x: Array, now: Moment) -> Array:
        return np.cos(4 * now.t + x[:, :1] + x[:, :-1])

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        pieces = self._pieces(now)
        w = np.maximum(0, (0.1 + 0.5 / pieces) * np.sin(2 * pieces * pi * head))
        return scaled(g, head + w, 1 - head + w)

    def best_head(self, u: Array, now: Moment) -> Array:
        # The second half of each piece, and the lone point 0.
        along = u * self._pieces(now)
        return (np.ceil(along) + along) / (2 * self._pieces(now))

    def pareto_set(self, u: Array, n: int, now: Moment) -> Array:
        x = super().pareto_set(u, n, now)
        for _ in range(n - 2):  # Each target depends on the variable before, so a pass settles one more.
            x[:, 1:] = self.target(x, now)
        return x

    def _pieces(self, now: Moment) -> int:
        return 1 + int(floor(10 * abs(now.s)))


class DF10(Formula):
    m = 3

    def target(self, x: Array, now: Moment) -> Array:
        return np.sin(4 * pi * (x[:, :1] + x[:, 1:2])) / (1 + abs(now.s))

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        unit = sphere(np.ones(len(g)), *head.T)[:, ::-1]
        return g[:, None] * unit ** (2.25 + 2 * cos(0.5 * pi * now.t))


class DF11(Formula):
    m = 3
    tail_bounds = (0, 1)

    def target(self, x: Array, now: Moment) -> Array:
        return 0.5 * abs(now.s) * x[:, :1]

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        margin = abs(now.s) / 3
        return sphere(g + abs(now.s), *(margin + (1 - 2 * margin) * head).T)[:, ::-1]


class DF12(Formula):
    m = 3
    disconnected = True

    def target(self, x: Array, now: Moment) -> Array:
        return np.sin(now.t * x[:, :1])

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        hole = (floor(10 * sin(pi * now.t) * (2 * head - 1)) % 2).prod(axis=1)
        return sphere(g + hole, *head.T)


class DF13(Formula):
    m = 3
    disconnected = True

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        sine = np.sin(0.5 * pi * head)
        ripple = sine**2 + sine * np.cos(floor(6 * now.s) * pi * head) ** 2
        return scaled(g, np.cos(0.5 * pi * head) ** 2, ripple.sum(axis=1))


class DF14(Formula):
    m = 3

    def shape(self, head: Array, g: Array, now: Moment) -> Array:
        y, x2 = 0.5 + now.s * (head[:, 0] - 0.5), head[:, 1]
        a, b = 0.05 * np.sin(6 * pi * y), 0.05 * np.sin(6 * pi * x2)
        return scaled(g, 1 - y + a, (1 - x2 + b) * (y + a), (x2 + b) * (y + a))
