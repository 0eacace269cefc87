"""Variation operators that more than one method uses."""

import numpy as np

from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.compiled import FLOAT, GENERATOR, MATRIX, VECTOR, kernel
from dmo_service.engine.space import SearchSpace

MUTATION_INDEX = 20.0
# Below this the jump to the next mutation could overflow an integer.
_LEAST_RATE = 1e-12


def halfway_to_bounds(x: Matrix, parents: Matrix, space: SearchSpace) -> Matrix:
    """A value that would cross a bound goes half of the way from its parent's to that bound."""
    inside = np.clip(x, space.low, space.high)
    return np.where(x == inside, x, 0.5 * (parents + inside))


@kernel(MATRIX, VECTOR, VECTOR, FLOAT, GENERATOR)
def mutate_polynomially(x: Matrix, low: Vector, high: Vector, rate: float, rng: np.random.Generator) -> None:
    """Deb's polynomial mutation, in place. Each value mutates with probability `rate`."""
    if rate < _LEAST_RATE:
        return
    size = x.shape[1]
    exponent = 1.0 / (MUTATION_INDEX + 1.0)
    # Jumping straight to the next value that mutates saves a draw for each one that does not.
    cell = rng.geometric(rate) - 1
    while 0 <= cell < x.size:
        row, column = divmod(cell, size)
        u = rng.random()
        delta = (2 * u) ** exponent - 1 if u < 0.5 else 1 - (2 - 2 * u) ** exponent
        x[row, column] += delta * (high[column] - low[column])
        cell += rng.geometric(rate)
