"""Constraint handling, shared by every optimizer."""

import numpy as np

from dmo_client.methods import ConstrainedMethod
from dmo_client.problem import Equality, Problem
from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.state import Stateful

# A violation stays within these, so that it is neither rounded to "feasible" nor able to overflow a sum.
_LEAST_VIOLATION, _GREATEST_VIOLATION = 1e-300, 1e100


class Constraints(Stateful):
    """Turns constraint values into one unit-free violation for each point.

    A constraint's unit is its mean excess in the first results of an environment that violate it. Every
    earlier point met that constraint, so all violations of one environment are comparable.
    """

    saved = ("_unit",)

    def __init__(self, problem: Problem) -> None:
        declared = problem.constraints
        self.size = len(declared)
        self.is_equality = np.array([isinstance(item, Equality) for item in declared], bool)
        self.tolerance = np.array(
            [item.tolerance if isinstance(item, Equality) else 0.0 for item in declared]
        )
        self.start()

    def start(self) -> None:
        self._unit = np.zeros(self.size)

    def excess(self, values: Matrix) -> Matrix:
        """How far each constraint is from being met, in its own units; 0 where it is met."""
        return np.maximum(np.where(self.is_equality, np.abs(values), values) - self.tolerance, 0.0)

    def calibrate(self, values: Matrix) -> None:
        """Fixes the units that are still open. The tracker calls it with every result."""
        if np.count_nonzero(self._unit) < self.size:
            excess = self.excess(values)
            mean = (excess / np.maximum(np.count_nonzero(excess, axis=0), 1)).sum(axis=0)
            self._unit = np.where(self._unit > 0, self._unit, mean)

    def violation(self, values: Matrix) -> Vector:
        if not self.size:
            return np.zeros(len(values))
        excess = self.excess(values)
        # A model's guesses may violate a constraint that no result has, and that has no unit yet.
        unit = np.where(self._unit > 0, self._unit, excess.max(axis=0, initial=_LEAST_VIOLATION))
        with np.errstate(over="ignore"):
            total = (excess / unit).sum(axis=1)
        return np.where(excess.any(axis=1), np.clip(total, _LEAST_VIOLATION, _GREATEST_VIOLATION), 0.0)


def violation_threshold(population_violation: Vector, options: ConstrainedMethod) -> float:
    """The violation up to which the search treats a point as feasible. The front never does.

    It is the feasible share times the mean violation (Muruganantham 2017, equation 5.2).
    """
    if options.constraints == "domination" or not np.count_nonzero(population_violation):
        return 0.0
    return float(np.mean(population_violation == 0) * population_violation.mean())
