"""Kinds of system that the published suites lack, and that suit a plain genetic algorithm."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from dmo_client import Choice, Minimize, Problem, Real
from dmo_service.problems.benchmark import CURVE_POINTS, Array, Benchmark, Results

_REALS = [Real(f"x{i}", 0, 1) for i in range(9)]
_OPTIMUM = np.random.default_rng(0).uniform(0.3, 0.7, len(_REALS))


class _Plant(Benchmark):
    """ZDT1's front. The first variable says where on it a point lies, and the others how far behind it."""

    def __init__(self, others: Sequence[Real | Choice] = _REALS) -> None:
        self.problem = Problem([Real("share", 0, 1), *others], [Minimize("f1"), Minimize("f2")])

    @abstractmethod
    def waste(self, others: Array, change: int) -> Array:
        """0 on the Pareto set, and otherwise more."""

    def evaluate(self, x: Array, change: int) -> Results:
        g = 1 + self.waste(x[:, 1:], change)
        return np.column_stack([x[:, 0], g - np.sqrt(g * x[:, 0])]), np.empty((len(x), 0))

    def front(self, change: int) -> Array:
        along = np.linspace(0, 1, CURVE_POINTS)
        return np.column_stack([along**2, 1 - along])


class Still(_Plant):
    """Changes are announced, but nothing moves."""

    def waste(self, others: Array, change: int) -> Array:
        return 5 * np.square(others - _OPTIMUM).sum(axis=1)


class Rippled(_Plant):
    """Each variable has 13 valleys, which creep."""

    def waste(self, others: Array, change: int) -> Array:
        miss = others - _OPTIMUM - 0.0004 * change
        return (10 * miss**2 + np.sin(13 * np.pi * miss) ** 2).sum(axis=1)


class Switchboard(_Plant):
    """15 switches with 6 positions. At each change, the positions of two of them swap their costs about."""

    def __init__(self) -> None:
        super().__init__([Choice(f"switch{i}", list("abcdef")) for i in range(15)])
        self._rng = np.random.default_rng(0)
        self._costs = [self._rng.permuted(np.tile(0.04 * np.arange(6), (15, 1)), axis=1)]

    def waste(self, others: Array, change: int) -> Array:
        while len(self._costs) <= change:
            costs, switches = self._costs[-1].copy(), self._rng.choice(15, 2, replace=False)
            costs[switches] = self._rng.permuted(costs[switches], axis=1)
            self._costs.append(costs)
        return self._costs[change][np.arange(15), others.astype(np.int64)].sum(axis=1)


PLANTS = {plant.__name__: plant for plant in (Still, Rippled, Switchboard)}
