"""Variation operators that more than one method uses."""

import numpy as np

from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.compiled import FLOAT, MATRIX, VECTOR, kernel

MUTATION_INDEX = 20.0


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
