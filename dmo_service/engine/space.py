"""The search space: the one place where the user's variables meet the unit cube."""

import math
from collections.abc import Mapping

import numpy as np

from dmo_client.errors import InvalidArgument
from dmo_client.problem import Choice, Problem, Real
from dmo_service.engine.arrays import Mask, Matrix, Vector
from dmo_service.engine.compiled import MASK, MATRIX, READ_MATRIX, VECTOR, kernel
from dmo_service.engine.scale import rescaled

BoundsUpdate = Mapping[str, tuple[float, float] | None]

# The most that a discrete variable is shaken, however few variables there are.
_LARGEST_DISCRETE_MUTATION_RATE = 0.1


class SearchSpace:
    """Maps the declared bounds to [0, 1], and knows the narrower bounds now in force.

    A discrete variable with k values owns k equal bins, so uniform sampling favours none of them.
    """

    def __init__(self, problem: Problem) -> None:
        variables = problem.variables
        self.size = len(variables)
        self.names = [variable.name for variable in variables]
        self.is_discrete = np.array([not isinstance(variable, Real) for variable in variables])
        self.is_choice = np.array([isinstance(variable, Choice) for variable in variables])
        self._columns = {name: column for column, name in enumerate(self.names)}
        self._discrete = np.flatnonzero(self.is_discrete)
        self.declared = np.array([[variable.low, variable.high] for variable in variables], float).T.copy()
        self._origin = self.declared[0] - 0.5 * self.is_discrete
        span = self.declared[1] - self.declared[0] + self.is_discrete
        self._span = np.where(span > 0, span, 1.0)
        self.narrow(self.declared)

    def narrow(self, bounds: Matrix) -> None:
        """Puts `bounds` in force: (2, n), in the user's units. `low` and `high` are the same in the cube."""
        self.in_force = bounds
        self.is_pinned: Mask = self.in_force[0] == self.in_force[1]
        margin = 0.5 * (self.is_discrete & ~self.is_pinned)
        self.low = (self.in_force[0] - margin - self._origin) / self._span
        self.high = (self.in_force[1] + margin - self._origin) / self._span

    def updated_bounds(self, update: BoundsUpdate) -> Matrix:
        """What the bounds in force would become under `update`, in which None restores the declared ones."""
        bounds = self.in_force.copy()
        for name, pair in update.items():
            if name not in self._columns:
                raise InvalidArgument(f"bounds: {name!r} is not a variable of this problem")
            column = self._columns[name]
            bounds[:, column] = self.declared[:, column] if pair is None else self._checked_pair(name, *pair)
        return bounds

    def _checked_pair(self, name: str, low: float, high: float) -> tuple[float, float]:
        column = self._columns[name]
        least, most = self.declared[:, column]
        given = f"bounds[{name!r}] = ({low}, {high})"
        if low > high:
            raise InvalidArgument(f"{given}: the lower bound is above the upper bound")
        if not (least <= low and high <= most):
            raise InvalidArgument(f"{given}: must lie within the declared bounds ({least}, {most})")
        if self.is_discrete[column]:
            low, high = math.ceil(low), math.floor(high)
            if low > high:
                raise InvalidArgument(f"{given}: holds no whole number")
        return float(low), float(high)

    def check(self, x: Matrix) -> None:
        """Refuses the user's points unless the service could have handed them out itself."""
        low, high = self.in_force
        outside = ~((x >= low) & (x <= high))
        wrong = outside | (self.is_discrete & (x != np.rint(x)))
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            cause = (
                f"outside the bounds in force ({low[column]}, {high[column]})"
                if outside[row, column]
                else "not a whole number"
            )
            raise InvalidArgument(f"x: row {row} has {self.names[column]!r} = {x[row, column]}, {cause}")

    def to_unit(self, x: Matrix) -> Matrix:
        return rescaled(np.ascontiguousarray(x, float), self._origin, self._span)

    def to_user(self, unit: Matrix) -> Matrix:
        """The nearest points that are finite, within the bounds in force, and whole where declared."""
        return _to_user(np.ascontiguousarray(unit), self._origin, self._span, self.is_discrete, self.in_force)

    def repair(self, unit: Matrix) -> Matrix:
        """Where the points will be when they are handed out. The tracker does this to every candidate."""
        return self.to_unit(self.to_user(unit))

    def sample(self, count: int, rng: np.random.Generator) -> Matrix:
        """Uniform points within the bounds in force."""
        return self.low + (self.high - self.low) * rng.random((count, self.size))

    def spread(self, count: int, rng: np.random.Generator) -> Matrix:
        """A Latin hypercube. It covers a pinned variable's declared range, ready for its release."""
        strata = rng.permuted(np.tile(np.arange(count), (self.size, 1)), axis=1).T
        cube = (rng.random((count, self.size)) + strata) / count
        return np.where(self.is_pinned, cube, self.low + (self.high - self.low) * cube)

    def mutate_discrete(self, unit: Matrix, rng: np.random.Generator) -> Matrix:
        """Now and then steps an integer by one, or draws a choice afresh.

        Once a population agrees on a discrete value, continuous operators seldom leave its bin.
        """
        if not len(self._discrete):
            return unit
        rate = min(_LARGEST_DISCRETE_MUTATION_RATE, 0.5 / self.size)
        chosen = (rng.random(unit.shape) < rate) & self.is_discrete
        stepped = unit + rng.choice([-1.0, 1.0], unit.shape) / self._span
        return np.where(chosen, np.where(self.is_choice, self.sample(len(unit), rng), stepped), unit)


@kernel(READ_MATRIX, VECTOR, VECTOR, MASK, MATRIX)
def _to_user(unit: Matrix, origin: Vector, span: Vector, is_discrete: Mask, bounds: Matrix) -> Matrix:
    x = np.empty(unit.shape)
    for row in range(len(unit)):
        for column in range(len(span)):
            value = unit[row, column] * span[column] + origin[column]
            if is_discrete[column]:
                value = np.rint(value) + 0.0  # the sum turns -0.0 into 0.0
            value = value if value > bounds[0, column] else bounds[0, column]  # unlike max, this replaces NaN
            x[row, column] = value if value < bounds[1, column] else bounds[1, column]
    return x
