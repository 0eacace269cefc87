"""The same benchmark without the conveniences that flatter a method: aligned axes, unit scales, no noise."""

from dataclasses import replace

import numpy as np

from dmo_client import Equality, Problem, Real
from dmo_service.problems.benchmark import Array, Benchmark, Results, bounds_of


class _Disguise(Benchmark):
    def __init__(self, inner: Benchmark) -> None:
        self.inner = inner
        self.problem, self.normalised, self.environments = inner.problem, inner.normalised, inner.environments

    @property
    def original(self) -> Problem:
        return self.inner.original

    def context(self, change: int) -> dict[str, float] | None:
        return self.inner.context(change)

    def front(self, change: int) -> Array:
        return self.inner.front(change)

    def _set_bounds(self, low: Array, high: Array) -> None:
        for variable in self.problem.variables:
            if not isinstance(variable, Real):
                raise ValueError(f"cannot rotate or rescale {variable.name!r}: it is not real")
        names = [variable.name for variable in self.problem.variables]
        self.problem = replace(self.problem, variables=list(map(Real, names, low, high)))


class Rotated(_Disguise):
    """Turns the box of the variables about its centre, by a random rotation that mixes all of them.

    The new bounds hold the whole of the old box, and so every Pareto set. A point outside the old box gets
    the objectives of the nearest one inside, worsened by the distance between the two.
    """

    def __init__(self, inner: Benchmark, rng: np.random.Generator) -> None:
        super().__init__(inner)
        self._low, self._high = bounds_of(inner.problem)
        self._signs = np.array(inner.problem.signs)
        self.rotation = np.linalg.qr(rng.normal(size=(len(self._low),) * 2)).Q
        reach = np.abs(self.rotation).sum(axis=1) / 2
        self._set_bounds(-reach, reach)

    def evaluate(self, x: Array, change: int) -> Results:
        inside, penalty = self._turn_back(x)
        objectives, constraints = self.inner.evaluate(inside, change)
        return objectives + penalty, constraints

    def truth(self, x: Array, change: int) -> Results:
        inside, penalty = self._turn_back(x)
        objectives, constraints = self.inner.truth(inside, change)
        return objectives + penalty, constraints

    def _turn_back(self, x: Array) -> tuple[Array, Array]:
        unit = x @ self.rotation + 0.5
        inside = unit.clip(0, 1)
        penalty = np.linalg.norm(unit - inside, axis=1, keepdims=True) * self._signs
        return self._low + inside * (self._high - self._low), penalty


class Rescaled(_Disguise):
    """Multiplies each variable, objective, constraint and context value by its own factor, 1e-3 to 1e6."""

    def __init__(self, inner: Benchmark, rng: np.random.Generator) -> None:
        super().__init__(inner)
        problem = inner.problem
        self._variables, self._objectives, self._constraints, self._context = (
            10 ** rng.uniform(-3, 6, len(part))
            for part in (problem.variables, problem.objectives, problem.constraints, problem.context)
        )
        constraints = [
            Equality(each.name, each.tolerance * factor) if isinstance(each, Equality) else each
            for each, factor in zip(problem.constraints, self._constraints, strict=True)
        ]
        self.problem = replace(problem, constraints=constraints)
        self._low, self._high = bounds_of(problem)
        self._set_bounds(self._low * self._variables, self._high * self._variables)

    def context(self, change: int) -> dict[str, float] | None:
        values = self.inner.context(change)
        if values is None:
            return None
        factors = zip(self.problem.context, self._context, strict=True)
        return {name: values[name] * float(factor) for name, factor in factors}

    def evaluate(self, x: Array, change: int) -> Results:
        objectives, constraints = self.inner.evaluate(self._scale_back(x), change)
        return objectives * self._objectives, constraints * self._constraints

    def truth(self, x: Array, change: int) -> Results:
        return self.inner.truth(self._scale_back(x), change)

    def _scale_back(self, x: Array) -> Array:
        # Rounding can carry a bound just past itself, where a root or a power is not defined.
        return (x / self._variables).clip(self._low, self._high)


class Noisy(_Disguise):
    """Multiplies every objective and constraint value by 1 + a normal draw with a deviation of `noise`."""

    def __init__(self, inner: Benchmark, noise: float, rng: np.random.Generator) -> None:
        super().__init__(inner)
        self._noise, self._rng = noise, rng

    def evaluate(self, x: Array, change: int) -> Results:
        objectives, constraints = (
            values * self._rng.normal(1, self._noise, values.shape)
            for values in self.inner.evaluate(x, change)
        )
        return objectives, constraints

    def truth(self, x: Array, change: int) -> Results:
        return self.inner.truth(x, change)
