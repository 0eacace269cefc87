"""Which point of one population corresponds to which of another."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from dmo_service.engine.arrays import Indices, Matrix

_RIDGE = 0.05
# Matching looks at only so many rows. Any prefix of a population is spread over all of it.
_MOST_ROWS = 200


@dataclass(frozen=True)
class Blend:
    """For each point, a weighted mean of some rows of another array."""

    rows: Indices
    weights: Matrix

    def of(self, values: Matrix) -> Matrix:
        return (self.weights[:, None] @ values[self.rows])[:, 0]


def closest(x: Matrix, others: Matrix, count: int) -> Indices:
    """For each row of `x`, the `count` nearest of `others`, in order."""
    others = others[:_MOST_ROWS]
    return np.argsort(np.square(others).sum(axis=1) - 2 * x @ others.T, axis=1)[:, :count]


def gap(x: Matrix, others: Matrix) -> float:
    """The mean distance from a row of either set to the nearest of the other."""
    distances = cdist(x[:_MOST_ROWS], others[:_MOST_ROWS])
    return float(distances.min(axis=0).mean() + distances.min(axis=1).mean()) / 2


def local_mean(x: Matrix, count: int) -> Blend:
    """Averages over each row's nearest rows, the nearest counting most."""
    rows = closest(x, x, count)
    weights = np.linspace(2, 0.5, rows.shape[1])
    return Blend(rows, np.tile(weights / weights.sum(), (len(x), 1)))


def projection(x: Matrix, surface: Matrix, objectives: int) -> Blend:
    """Gives the point closest to each row of `x` on the surface that the rows of `surface` sample."""
    rows = closest(x, surface, 2 * objectives)
    edges = surface[rows[:, 1:]] - surface[rows[:, :1]]
    gram = edges @ edges.transpose(0, 2, 1)
    gram += (_RIDGE * np.einsum("ijj->i", gram) + 1e-12)[:, None, None] * np.eye(gram.shape[1])
    shares = np.linalg.solve(gram, edges @ (x - surface[rows[:, 0]])[:, :, None])[:, :, 0].clip(-1, 1)
    return Blend(rows, np.column_stack([1 - shares.sum(axis=1), shares]))


def origins(x: Matrix, old: Matrix, objectives: int) -> Blend:
    """Where on `old` each row came from, if the set moved as a whole and no point slid along it."""
    fits = []
    for guess in (np.zeros(x.shape[1]), (x - old).mean(axis=0)):
        shift = np.median(x - projection(x - guess, old, objectives).of(old), axis=0)
        blend = projection(x - shift, old, objectives)
        fits.append((np.abs(x - shift - blend.of(old)).mean(), blend))
    return min(fits, key=lambda fit: fit[0])[1]
