"""Making values unit-free."""

import numpy as np

from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.compiled import INT, MATRIX, READ_MATRIX, VECTOR, kernel

LARGEST_COMPARABLE = 1e150
"""Values up to this size can be subtracted, summed and squared without overflow."""


def capped(values: Matrix) -> Matrix:
    return values.clip(-LARGEST_COMPARABLE, LARGEST_COMPARABLE)


def objective_span(objectives: Matrix) -> Vector:
    """The extent of the non-dominated points in each objective; never 0.

    Where they all agree it is the extent of all points, and where those agree too any value will do.
    """
    return front_extent(np.ascontiguousarray(objectives))


@kernel(MATRIX, INT)
def _is_dominated(objectives: Matrix, row: int) -> bool:
    for other in range(len(objectives)):
        is_worse = is_better = False
        for column in range(objectives.shape[1]):
            is_worse |= objectives[other, column] > objectives[row, column]
            is_better |= objectives[other, column] < objectives[row, column]
        if is_better and not is_worse:
            return True
    return False


@kernel(MATRIX)
def front_extent(objectives: Matrix) -> Vector:
    """`objective_span` for kernels. Only a point that would widen the extent is tested for dominance."""
    count, size = objectives.shape
    nadir, span = np.full(size, -np.inf), np.empty(size)
    # The best points come first, as their extent is mostly the front's.
    rows = np.arange(-size, count)
    for column in range(size):
        best = 0
        for row in range(1, count):  # several times as fast as argmin on a column
            best = row if objectives[row, column] < objectives[best, column] else best
        rows[column] = best
    for row in rows:
        widens = False
        for column in range(size):
            widens |= objectives[row, column] > nadir[column]
        if widens and not _is_dominated(objectives, row):
            for column in range(size):
                nadir[column] = max(nadir[column], objectives[row, column])
    for column in range(size):
        least = objectives[rows[column], column]
        span[column] = (nadir[column] - least) or (objectives[:, column].max() - least) or 1.0
    return span


@kernel(READ_MATRIX, VECTOR, VECTOR)
def rescaled(values: Matrix, origin: Vector, span: Vector) -> Matrix:
    """(values - origin) / span. NumPy is slow to broadcast along short rows."""
    result = np.empty(values.shape)
    for row in range(len(values)):
        for column in range(len(span)):
            result[row, column] = (values[row, column] - origin[column]) / span[column]
    return result


def normalised(values: Matrix) -> Matrix:
    """Each column moved and stretched to run from 0 to 1. A constant column becomes 0."""
    shifted = values - values.min(axis=0)
    span = shifted.max(axis=0)
    return shifted / np.where(span > 0, span, 1.0)


def median(values: Matrix) -> Vector:
    """Along the first axis. On a request's few rows, NumPy's own takes five times as long."""
    ordered = np.sort(values, axis=0)
    return (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2
