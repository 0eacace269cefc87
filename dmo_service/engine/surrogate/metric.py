"""Distances that count most along the directions in which results change most."""

import numpy as np

from dmo_service.engine.arrays import Matrix
from dmo_service.engine.state import Stateful

_MOST_DIRECTIONS = 12
_MOST_GRADIENTS = 30
_RATE = 0.3


class Metric(Stateful):
    """The running mean of the gradients' outer products, kept as its leading directions.

    It does for any rotation of the variables what one length per variable does for the axes.
    """

    saved = ("_axes", "_strengths")

    def __init__(self, size: int) -> None:
        self._axes = np.zeros((0, size))
        self._strengths = np.zeros(0)

    def apply(self, x: Matrix, floor: float) -> Matrix:
        """M x for each row, where x' M x is its squared length. Every direction counts at least `floor`."""
        if not len(self._axes):
            return x
        return floor * x + (x @ self._axes.T * (self._strengths / self._strengths[0])) @ self._axes

    def learn(self, gradients: Matrix) -> None:
        gradients = gradients[:_MOST_GRADIENTS]
        lengths = np.linalg.norm(gradients, axis=1, keepdims=True)
        if not lengths.any():
            return
        # A few steep places must not decide everything.
        gradients = gradients / (lengths + lengths.mean())
        old = np.sqrt((1 - _RATE) * self._strengths)[:, None] * self._axes
        rows = np.concatenate([old, np.sqrt(_RATE) / np.linalg.norm(gradients) * gradients])
        _, singular, axes = np.linalg.svd(rows, full_matrices=False)
        self._axes, self._strengths = axes[:_MOST_DIRECTIONS].copy(), singular[:_MOST_DIRECTIONS] ** 2
