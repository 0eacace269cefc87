"""Gaussian-process regression of objectives and constraints, with gradients."""

import copy
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.compiled import MATRIX, VECTOR, kernel
from dmo_service.engine.state import record
from dmo_service.engine.surrogate.metric import Metric

_TINY = 1e-12


@record
@dataclass(frozen=True)
class Smoothness:
    """What a model assumes before it sees the results."""

    noise: float
    """The variance of a result, against the kernel's 1."""
    length: float
    """How far results stay alike, in radii of the cloud of points."""
    floor: float
    """The weight of the directions that the metric finds unimportant."""


class Model:
    """A bowl (linear terms and one shared curvature) plus a kernel that bends it to fit the results.

    `values` is (T, q), in any units of moderate size. `doubt` is each row's variance on top of the noise.
    """

    def __init__(self, x: Matrix, values: Matrix, doubt: Vector, metric: Metric, prior: Smoothness) -> None:
        self._metric, self._floor = copy.copy(metric), prior.floor  # the original goes on learning
        self._centre = x.mean(axis=0)
        x = x - self._centre
        self._radius = max(float(np.sqrt(np.vdot(x, x) / len(x))), _TINY)
        x /= self._radius
        stretched = metric.apply(x, prior.floor)
        squares = np.einsum("ij,ij->i", x, stretched)
        self._gain = 1 / (prior.length**2 * max(squares.mean(), _TINY))
        self._stretched, self._squares = stretched * self._gain, squares * self._gain
        bowl = _bowl(x)
        covariance = x @ self._stretched.T
        _to_kernel(covariance, self._squares, self._squares)
        covariance += bowl @ bowl.T.copy()  # the copy avoids a symmetric product, which is slower here
        covariance.flat[:: len(x) + 1] += prior.noise + doubt
        self._mean = values.mean(axis=0)
        factor, failed = dpotrf(covariance.T, lower=True, overwrite_a=True, clean=False)
        if failed:
            factor = np.eye(len(x))
        whitened = dtrtrs(factor, values - self._mean, lower=True)[0]
        self._weights = np.ascontiguousarray(dtrtrs(factor, whitened, lower=True, trans=1)[0])  # (T, q)
        self._bowl_weights = bowl.T @ self._weights
        pivots = factor.diagonal()
        self.surprises = whitened * pivots[:, None]
        """(T, q): the error in predicting each row from the rows before it."""
        self.misfit = float(np.log(np.mean(whitened**2) + 1e-300) + 2 * np.log(pivots).mean())
        """The negative log likelihood of a value, up to a constant: lower is better."""

    def predict(self, x: Matrix) -> Matrix:
        return self._evaluate((x - self._centre) / self._radius)[0]

    def linearise(self, x: Matrix) -> tuple[Matrix, Matrix]:
        """The values (B, q) and their gradients (B, q, n)."""
        x = (x - self._centre) / self._radius
        values, stretched, similarity = self._evaluate(x)
        similarity *= similarity  # k'(r) / r = -2 k^2
        gradients = np.empty((len(x), values.shape[1], x.shape[1]))
        totals = similarity @ self._weights
        for column, weights in enumerate(self._weights.T):
            pull = similarity @ (weights[:, None] * self._stretched) - totals[:, column, None] * stretched
            gradients[:, column] = pull + self._bowl_weights[-1, column] * x
        return values, (2 * gradients + self._bowl_weights[1:-1].T) / self._radius

    def _evaluate(self, x: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        stretched = self._metric.apply(x, self._floor) * self._gain
        similarity = x @ self._stretched.T
        _to_kernel(similarity, np.einsum("ij,ij->i", x, stretched), self._squares)
        return self._mean + similarity @ self._weights + _bowl(x) @ self._bowl_weights, stretched, similarity


def _bowl(x: Matrix) -> Matrix:
    terms = np.ones((len(x), x.shape[1] + 2))
    terms[:, 1:-1] = x
    terms[:, -1] = np.einsum("ij,ij->i", x, x)
    return terms


@kernel(MATRIX, VECTOR, VECTOR)
def _to_kernel(products: Matrix, row_squares: Vector, column_squares: Vector) -> None:
    """Turns inner products into k = 1 / (1 + r^2) in place. As smooth as a Gaussian, without the exp."""
    for row in range(len(products)):
        line, own = products[row], row_squares[row]
        for column in range(len(line)):
            line[column] = 1 / (1 + abs(own + column_squares[column] - 2 * line[column]))
