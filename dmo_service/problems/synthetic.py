"""A formula and a clock make a benchmark."""

from functools import lru_cache

import numpy as np

from dmo_client import Inequality, Minimize, Problem, Real, limits
from dmo_service.problems.benchmark import Array, Benchmark, Results
from dmo_service.problems.suites.formula import Formula, Moment


class Synthetic(Benchmark):
    """`n` variables, and `n_t` changes per unit of time: the fewer, the more severe each one is."""

    def __init__(self, formula: Formula, n: int | None = None, n_t: int = 10) -> None:
        n = formula.usual_n if n is None else n
        if not formula.m < n <= limits.VARIABLES:
            raise ValueError(f"n: expected {formula.m + 1} to {limits.VARIABLES} variables, got {n}")
        if n_t < 1:
            raise ValueError(f"n_t: expected at least 1, got {n_t}")
        self.formula, self.n, self.n_t = formula, n, n_t
        self.problem = Problem(
            variables=[
                Real(f"x{i}", *(formula.head_bounds if i < formula.m else formula.tail_bounds))
                for i in range(1, n + 1)
            ],
            objectives=[Minimize(f"f{i + 1}") for i in range(formula.m)],
            constraints=[Inequality(f"c{i + 1}") for i in range(formula.constraint_count)],
        )

    def moment(self, change: int) -> Moment:
        return Moment(change / self.n_t, change)

    def evaluate(self, x: Array, change: int) -> Results:
        now = self.moment(change)
        objectives = self.formula.objectives(x, now)
        return objectives, self.formula.constraints(objectives, now)

    def front(self, change: int) -> Array:
        return _front(self.formula, self.moment(change).t)


class RandomWalk(Synthetic):
    """Time takes normal steps with a deviation of 1 / `n_t`, so no trend or period helps a forecast."""

    def __init__(self, steady: Synthetic, rng: np.random.Generator) -> None:
        super().__init__(steady.formula, steady.n, steady.n_t)
        self._rng = rng
        self._times = [0.0]

    def moment(self, change: int) -> Moment:
        while len(self._times) <= change:
            # Reflected at 0, because some formulas have no meaning for negative times.
            self._times.append(abs(self._times[-1] + self._rng.normal() / self.n_t))
        return Moment(self._times[change], change)


@lru_cache(maxsize=2048)
def _front(formula: Formula, t: float) -> Array:
    return formula.front(Moment(t))
