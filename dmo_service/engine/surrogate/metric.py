"""Distances that count most along the directions in which results change most."""

from typing import NamedTuple

import numpy as np

from dmo_service.engine.arrays import Matrix
from dmo_service.engine.state import Stateful

_MOST_DIRECTIONS = 12
_MOST_GRADIENTS = 30
_RATE = 0.3


class Stretch(NamedTuple):
    """A matrix M, such that x' M x is the squared length of x."""

    floor: float
    axes: Matrix
    weighted_axes: Matrix

    def of(self, x: Matrix) -> Matrix:
        """M x for each row."""
        return self.floor * x + x @ self.axes.T @ self.weighted_axes

    def among(self, columns: slice) -> "Stretch":
        """For vectors that are 0 in all other columns."""
        return Stretch(self.floor, self.axes[:, columns], self.weighted_axes[:, columns])

    def times(self, factor: float) -> "Stretch":
        return Stretch(factor * self.floor, self.axes, factor * self.weighted_axes)


class Metric(Stateful):
    """The running mean of the gradients' outer products, kept as its leading directions.

    It does for any rotation of the variables what one length per variable does for the axes.
    """

    saved = ("_axes", "_strengths")

    def __init__(self, size: int) -> None:
        self._axes = np.zeros((0, size))
        self._strengths = np.zeros(0)

    def stretch(self, floor: float) -> Stretch:
        """As it is now. Every direction counts at least `floor`."""
        if not len(self._axes):
            return Stretch(1.0, self._axes, self._axes)
        return Stretch(floor, self._axes, (self._strengths / self._strengths[0])[:, None] * self._axes)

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
