"""What every benchmark offers: a problem that changes, and the true front to score against."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from dmo_client import Problem

Array = NDArray[np.float64]
Results = tuple[Array, Array]
"""Objectives and constraints, one row per point. Without constraints the second has no columns."""

CURVE_POINTS = 1_000
SURFACE_POINTS = 2_500


class Benchmark(ABC):
    """A problem whose environments are numbered by `change`, from 0, and may be visited in any order.

    benchmark = load("DF1")
    tracker = client.open("df1", benchmark.problem)
    for change in range(30):
        tracker.change(context=benchmark.context(change))
        front = tracker.run(lambda x: benchmark.evaluate(x, change), evaluations=1000)
        print(igd(benchmark, front.x, change))
    """

    problem: Problem
    normalised: bool = False
    """Whether scores divide each objective by its range over the reference front."""
    environments: int | None = None
    """How many there are, if they end."""

    def context(self, change: int) -> dict[str, float] | None:
        """The values of `problem.context`, or None if it declares none."""
        return None

    @abstractmethod
    def evaluate(self, x: Array, change: int) -> Results:
        """What a tracker is told about the rows of `x`."""

    @abstractmethod
    def front(self, change: int) -> Array:
        """The objectives of points spread over the true front, in the units of `truth`. Do not modify it."""

    def truth(self, x: Array, change: int) -> Results:
        """What the rows of `x` are scored on: `evaluate` without noise or any change of units."""
        return self.evaluate(x, change)

    @property
    def original(self) -> Problem:
        """The problem whose objectives and constraints `truth` returns."""
        return self.problem


def bounds_of(problem: Problem) -> tuple[Array, Array]:
    """The lower and the upper bound of each variable."""
    low, high = np.array([(variable.low, variable.high) for variable in problem.variables], dtype=float).T
    return low, high
