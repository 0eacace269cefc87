"""Gaussian-process regression of objectives and constraints, with gradients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.compiled import FLOAT, MATRIX, VECTOR, kernel
from dmo_service.engine.scale import rescaled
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
        self._centre = x.mean(axis=0)
        x = x - self._centre
        self._radii = np.full(x.shape[1], max(np.sqrt(np.vdot(x, x) / len(x)), _TINY))
        x /= self._radii[0]
        stretch = metric.stretch(prior.floor)
        stretched = stretch.of(x)
        squares = np.einsum("ij,ij->i", x, stretched)
        gain = 1 / (prior.length**2 * max(squares.mean(), _TINY))
        self._stretch, self._stretched, self._squares = stretch.times(gain), stretched * gain, squares * gain
        bowl = _bowl(x)
        covariance = x @ self._stretched.T
        _to_kernel(covariance, x, self._stretched, self._squares)
        covariance += bowl @ bowl.T.copy()  # the copy avoids a symmetric product, which is slower here
        covariance.flat[:: len(x) + 1] += prior.noise + doubt
        mean = values.mean(axis=0)
        factor, failed = dpotrf(covariance.T, lower=True, overwrite_a=True, clean=False)
        if failed:
            factor = np.eye(len(x))
        whitened = dtrtrs(factor, values - mean, lower=True)[0]
        self._weights = np.ascontiguousarray(dtrtrs(factor, whitened, lower=True, trans=1)[0])  # (T, q)
        self._bowl_weights = bowl.T @ self._weights
        self._bowl_weights[0] += mean
        pivots = factor.diagonal()
        self.surprises = whitened * pivots[:, None]
        """(T, q): the error in predicting each row from the rows before it."""
        self.misfit = float(np.log(np.mean(whitened**2) + 1e-300) + 2 * np.log(pivots).mean())
        """The negative log likelihood of a value, up to a constant: lower is better."""

    def predict(self, x: Matrix) -> Matrix:
        return self._evaluate(rescaled(np.ascontiguousarray(x), self._centre, self._radii))[0]

    def linearise(self, x: Matrix) -> tuple[Matrix, Matrix]:
        """The values (B, q) and their gradients (B, q, n)."""
        x = rescaled(np.ascontiguousarray(x), self._centre, self._radii)
        values, stretched, similarity = self._evaluate(x)
        similarity *= similarity  # k'(r) / r = -2 k^2
        pulls, totals = similarity @ self._weighted_rows, similarity @ self._weights
        return values, _gradients(x, stretched, pulls, totals, self._bowl_weights, self._radii[0])

    @cached_property
    def _weighted_rows(self) -> Matrix:
        """(T, q n), so that one product gives the gradients of all columns."""
        return (self._weights[:, :, None] * self._stretched[:, None]).reshape(len(self._weights), -1)

    def _evaluate(self, x: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        stretched = self._stretch.of(x)
        similarity = x @ self._stretched.T
        _to_kernel(similarity, x, stretched, self._squares)
        return similarity @ self._weights + _bowl(x) @ self._bowl_weights, stretched, similarity


@kernel(MATRIX)
def _bowl(x: Matrix) -> Matrix:
    """For each row 1, the row itself, and its squared length."""
    terms = np.empty((len(x), x.shape[1] + 2))
    for row in range(len(x)):
        square = 0.0
        for column in range(x.shape[1]):
            terms[row, column + 1] = x[row, column]
            square += x[row, column] ** 2
        terms[row, 0], terms[row, -1] = 1.0, square
    return terms


@kernel(MATRIX, MATRIX, MATRIX, VECTOR)
def _to_kernel(products: Matrix, x: Matrix, stretched: Matrix, column_squares: Vector) -> None:
    """Turns inner products into k = 1 / (1 + r^2) in place. As smooth as a Gaussian, without the exp."""
    for row in range(len(products)):
        line, own = products[row], 0.0
        for column in range(x.shape[1]):
            own += x[row, column] * stretched[row, column]
        for column in range(len(line)):
            line[column] = 1 / (1 + abs(own + column_squares[column] - 2 * line[column]))


@kernel(MATRIX, MATRIX, MATRIX, MATRIX, MATRIX, FLOAT)
def _gradients(
    x: Matrix, stretched: Matrix, pulls: Matrix, totals: Matrix, bowl_weights: Matrix, radius: float
) -> Matrix:
    """Those of the kernel plus those of the bowl, in the caller's units of x."""
    size = x.shape[1]
    gradients = np.empty((len(x), totals.shape[1], size))
    for row in range(len(x)):
        for value in range(totals.shape[1]):
            total, bend = totals[row, value], bowl_weights[-1, value]
            for c in range(size):
                curved = pulls[row, value * size + c] - total * stretched[row, c] + bend * x[row, c]
                gradients[row, value, c] = (2 * curved + bowl_weights[c + 1, value]) / radius
    return gradients
