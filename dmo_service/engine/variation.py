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
    # Drawing the gaps between mutations is far cheaper than a draw for each value. Running out of these
    # is less likely than one in a million, and only spares the last values.
    expected = rate * x.size
    _mutate(x, low, high, rate, rng.random((int(expected + 5 * expected**0.5) + 5, 2)))


@kernel(MATRIX, VECTOR, VECTOR, FLOAT, MATRIX)
def _mutate(x: Matrix, low: Vector, high: Vector, rate: float, draws: Matrix) -> None:
    exponent, place, log_spared = 1.0 / (MUTATION_INDEX + 1.0), -1.0, np.log1p(-rate)
    for draw in range(len(draws)):
        place += 1 + np.floor(np.log(1 - draws[draw, 0]) / log_spared)  # a geometric gap
        if not place < x.size:
            break
        (row, column), u = divmod(int(place), x.shape[1]), draws[draw, 1]
        delta = (2 * u) ** exponent - 1 if u < 0.5 else 1 - (2 - 2 * u) ** exponent
        x[row, column] += delta * (high[column] - low[column])
