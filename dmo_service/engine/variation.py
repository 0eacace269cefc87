"""Variation operators that more than one method uses."""

import numpy as np

from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.compiled import FLOAT, MATRIX, VECTOR, kernel
from dmo_service.engine.space import SearchSpace

MUTATION_INDEX = 20.0


def halfway_to_bounds(x: Matrix, parents: Matrix, space: SearchSpace) -> Matrix:
    """A value that would cross a bound goes half of the way from its parent's to that bound."""
    inside = np.clip(x, space.low, space.high)
    return np.where(x == inside, x, 0.5 * (parents + inside))


def mutate_polynomially(x: Matrix, low: Vector, high: Vector, rate: float, rng: np.random.Generator) -> None:
    """Deb's polynomial mutation, in place. Each value mutates with probability `rate`."""
    _mutate(x, low, high, rate, rng.random(x.shape))


@kernel(MATRIX, VECTOR, VECTOR, FLOAT, MATRIX)
def _mutate(x: Matrix, low: Vector, high: Vector, rate: float, draws: Matrix) -> None:
    exponent = 1.0 / (MUTATION_INDEX + 1.0)
    for row in range(len(x)):
        for column in range(x.shape[1]):
            if draws[row, column] < rate:
                u = draws[row, column] / rate  # uniform again
                delta = (2 * u) ** exponent - 1 if u < 0.5 else 1 - (2 - 2 * u) ** exponent
                x[row, column] += delta * (high[column] - low[column])
