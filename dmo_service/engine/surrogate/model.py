"""Gaussian-process regression of objectives and constraints, with gradients."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.compiled import MATRIX, VECTOR, kernel
from dmo_service.engine.surrogate.metric import Metric

_TINY = 1e-12


class Model:
    """A bowl (linear terms and one shared curvature) plus a kernel that bends it to fit the results.

    `values` is (T, q), in any units of moderate size. `noise` is each row's variance, against the kernel's 1.
    """

    def __init__(self, x: Matrix, values: Matrix, noise: Vector, metric: Metric) -> None:
        self._metric = metric
        self._centre = x.mean(axis=0)
        x = x - self._centre
        self._radius = max(float(np.sqrt(np.vdot(x, x) / len(x))), _TINY)
        x /= self._radius
        stretched = metric.apply(x)
        squares = np.einsum("ij,ij->i", x, stretched)
        self._gain = 1 / (3.0**2 * max(squares.mean(), _TINY))
        self._stretched, self._squares = stretched * self._gain, squares * self._gain
        bowl = self._bowl(x)
        covariance = x @ self._stretched.T
        _to_kernel(covariance, self._squares, self._squares, np.empty((0, 0)))
        covariance += bowl @ bowl.T
        covariance.flat[:: len(x) + 1] += noise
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
        self._pull = (
            self._weights[:, :, None] * np.column_stack([self._stretched, np.ones(len(x))])[:, None]
        ).reshape(len(x), -1)

    def predict(self, x: Matrix) -> Matrix:
        return self._evaluate((x - self._centre) / self._radius, np.empty((0, 0)))[0]

    def linearise(self, x: Matrix) -> tuple[Matrix, Matrix]:
        """The values (B, q) and their gradients (B, q, n)."""
        x = (x - self._centre) / self._radius
        slopes = np.empty((len(x), len(self._weights)))
        values, stretched = self._evaluate(x, slopes)
        sums = (slopes @ self._pull).reshape(len(x), values.shape[1], -1)
        gradients = sums[:, :, -1:] * stretched[:, None] - sums[:, :, :-1]
        gradients += self._bowl_weights[1:-1].T
        gradients += (2 * self._bowl_weights[-1])[:, None] * x[:, None]
        return values, gradients / self._radius

    def _evaluate(self, x: Matrix, slopes: Matrix) -> tuple[Matrix, Matrix]:
        stretched = self._metric.apply(x) * self._gain
        similarity = x @ self._stretched.T
        _to_kernel(similarity, np.einsum("ij,ij->i", x, stretched), self._squares, slopes)
        return self._mean + similarity @ self._weights + self._bowl(x) @ self._bowl_weights, stretched

    def _bowl(self, x: Matrix) -> Matrix:
        terms = np.ones((len(x), x.shape[1] + 2))
        terms[:, 1:-1] = x
        terms[:, -1] = np.einsum("ij,ij->i", x, x)
        return terms


@kernel(MATRIX, VECTOR, VECTOR, MATRIX)
def _to_kernel(products: Matrix, row_squares: Vector, column_squares: Vector, slopes: Matrix) -> None:
    """Turns inner products into k(r) in place, and writes k'(r) / r to `slopes` unless that is empty.

    k is the Matern 5/2 kernel averaged over exponentially distributed inverse lengths, so it needs no exp.
    """
    for row in range(len(products)):
        line, own = products[row], row_squares[row]
        if len(slopes):
            slope = slopes[row]
            for column in range(len(line)):
                r = np.sqrt(abs(own + column_squares[column] - 2 * line[column]))
                s = 1 / (1 + r)
                line[column] = s * (1 + r * s * (1 + 2 / 3 * r * s))
                slope[column] = -2 * s * s * s * (1 / 3 + r * s)
        else:
            for column in range(len(line)):
                r = np.sqrt(abs(own + column_squares[column] - 2 * line[column]))
                s = 1 / (1 + r)
                line[column] = s * (1 + r * s * (1 + 2 / 3 * r * s))
