"""Which point of one population corresponds to which of another."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from dmo_service.engine.arrays import Indices, Matrix
from dmo_service.engine.compiled import INT, MATRIX, kernel

_RIDGE = 0.05
# Any prefix of a population is spread over all of it. So many rows are matched to, and so many find a shift.
_MOST_ROWS, _SHIFT_ROWS = 200, 31


@dataclass(frozen=True)
class Blend:
    """For each point, a weighted mean of some rows of another array."""

    rows: Indices
    weights: Matrix

    def of(self, values: Matrix) -> Matrix:
        return (self.weights[:, None] @ values[self.rows])[:, 0]


def gap(x: Matrix, others: Matrix) -> float:
    """The mean distance from a row of either set to the nearest of the other."""
    distances = cdist(x[:_MOST_ROWS], others[:_MOST_ROWS])
    return float(distances.min(axis=0).mean() + distances.min(axis=1).mean()) / 2


@kernel(MATRIX)
def breadth(x: Matrix) -> float:
    """The root of the summed squared distances from the mean."""
    squares = 0.0
    for column in range(x.shape[1]):
        mean = x[:, column].mean()
        for row in range(len(x)):
            squares += (x[row, column] - mean) ** 2
    return math.sqrt(squares) + 1e-12


def offsets(x: Matrix, surface: Matrix, objectives: int) -> Matrix:
    """From the surface to each row of `x`, the shortest way."""
    return x - _projection(x, surface, objectives).of(surface)


def local_mean(x: Matrix, count: int) -> Blend:
    """Averages over each row's nearest rows, the nearest counting most."""
    rows = _closest(x, x, count)
    weights = np.linspace(2, 0.5, rows.shape[1])
    return Blend(rows, np.tile(weights / weights.sum(), (len(x), 1)))


def _projection(x: Matrix, surface: Matrix, objectives: int) -> Blend:
    """Gives the point closest to each row of `x` on the surface that the rows of `surface` sample."""
    rows = _closest(x, surface, 2 * min(objectives, 4))
    edges = surface[rows[:, 1:]] - surface[rows[:, :1]]
    gram = edges @ edges.transpose(0, 2, 1)
    gram += (_RIDGE * np.einsum("ijj->i", gram) + 1e-12)[:, None, None] * np.eye(gram.shape[1])
    shares = np.linalg.solve(gram, edges @ (x - surface[rows[:, 0]])[:, :, None])[:, :, 0].clip(-1, 1)
    return Blend(rows, np.column_stack([1 - shares.sum(axis=1), shares]))


def origins(x: Matrix, old: Matrix, objectives: int) -> Blend:
    """Where on `old` each row came from, if the set moved as a whole and no point slid along it."""
    # Two guesses at the shift, none and that of the mean, are refined side by side.
    some = np.tile(x[:_SHIFT_ROWS], (2, 1, 1))
    shifts = np.array([np.zeros(x.shape[1]), (x - old).mean(axis=0)])[:, None]
    for _ in range(2):
        back = (some - shifts).reshape(-1, x.shape[1])
        misses = offsets(back, old, objectives).reshape(some.shape)
        shifts += np.sort(misses, axis=1)[:, None, some.shape[1] // 2]
    return _projection(x - shifts[np.abs(misses).sum(axis=(1, 2)).argmin()], old, objectives)


def _closest(x: Matrix, others: Matrix, count: int) -> Indices:
    others = others[:_MOST_ROWS]
    return _least(np.square(others).sum(axis=1) - 2 * x @ others.T, min(count, len(others)))


@kernel(MATRIX, INT)
def _least(values: Matrix, count: int) -> Indices:
    """The columns of each row's `count` least values, in order. Overwrites `values`."""
    columns = np.empty((len(values), count), np.int64)
    for row, line in enumerate(values):
        for rank in range(count):
            best, least = 0, np.inf
            for column in range(len(line)):
                if line[column] < least:
                    best, least = column, line[column]
            columns[row, rank], line[best] = best, np.inf
    return columns
