"""A Gaussian-kernel support vector classifier that learns and forgets without starting again."""

import numpy as np
import sklearn
from sklearn.svm import SVC

from dmo_service.engine.arrays import Mask, Matrix, Vector
from dmo_service.engine.state import Stateful

_KKT_TOLERANCE = 1e-3
_MOST_ROUNDS = 8
_KERNEL_CELLS = 100_000


class IncrementalSvm(Stateful):
    """After each `update` it is the classifier that a fit to all of its samples would give."""

    saved = ("x", "labels", "gamma", "_weights", "_intercept")

    def __init__(self, size: int, c: float, gamma: float = 1.0) -> None:
        self._c = c
        self.gamma = gamma
        """Takes effect with the next `update`, which must follow."""
        self.x = np.empty((0, size))  # oldest first
        self.labels = np.empty(0)  # 1 or -1
        self._weights = np.empty(0)  # alpha times label, so 0 for all but support vectors
        self._intercept = 0.0

    def update(self, x: Matrix, labels: Vector, forget: int = 0) -> None:
        """Adds samples of both classes, and drops the `forget` oldest.

        Only the support vectors and the samples inside the margin are solved for. Once no other sample
        is inside the new margin, the Karush-Kuhn-Tucker conditions hold for all.
        """
        self.x = np.concatenate([self.x[forget:], x])
        self.labels = np.concatenate([self.labels[forget:], labels])
        self._weights = np.concatenate([self._weights[forget:], np.zeros(len(x))])
        working = self._weights != 0
        working |= self._violators(~working)
        working[[self.labels.argmin(), self.labels.argmax()]] = True  # a fit needs both classes
        for _ in range(_MOST_ROUNDS):
            self._fit(working)
            violators = self._violators(~working)
            if not violators.any():
                return
            working |= violators
        self._fit(np.ones_like(working))

    def decision(self, x: Matrix) -> Vector:
        """Positive where the classifier accepts a point."""
        is_support = self._weights != 0
        support, weights = self.x[is_support], self._weights[is_support]
        support_norms = (support**2).sum(axis=1)
        values = np.empty(len(x))
        rows = _KERNEL_CELLS // (len(support) + 1) + 1
        for first in range(0, len(x), rows):
            part = x[first : first + rows]
            exponent = (2 * part) @ support.T
            exponent -= support_norms
            exponent -= (part**2).sum(axis=1, keepdims=True)
            exponent *= self.gamma
            values[first : first + rows] = np.exp(exponent, out=exponent) @ weights
        return values + self._intercept

    def _violators(self, among: Mask) -> Mask:
        violators = among.copy()
        violators[among] = self.labels[among] * self.decision(self.x[among]) < 1 - _KKT_TOLERANCE
        return violators

    def _fit(self, working: Mask) -> None:
        rows = np.flatnonzero(working)
        machine = SVC(C=self._c, gamma=self.gamma, tol=_KKT_TOLERANCE, random_state=0)
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            machine.fit(self.x[rows], self.labels[rows].astype(int))
        self._weights = np.zeros(len(self.x))
        self._weights[rows[machine.support_]] = machine.dual_coef_[0]
        self._intercept = float(machine.intercept_[0])
