"""Forecasts from how the population has lately moved."""

import numpy as np

from dmo_service.engine.arrays import Matrix
from dmo_service.engine.state import Stateful

_ORDER = 3
_MEMORY = 0.9
_RIDGE = 1e-3


class Motion(Stateful):
    """Each point's latest velocities, and an autoregression that all of them share."""

    saved = ("velocities", "_moments")

    def __init__(self) -> None:
        self.velocities: list[Matrix] = []  # newest first
        self._moments = np.zeros((2, _ORDER + 1, _ORDER + 1))  # of the common motion, and of the rest

    def learn(self, velocity: Matrix, earlier: list[Matrix]) -> None:
        """`earlier` is `velocities`, in the rows of the new population."""
        series = [velocity, *earlier]
        if len(series) > 2:
            for moments, rows in zip(self._moments, _split(_padded(series, _ORDER + 1)), strict=True):
                products = rows @ rows.T
                # Every change counts alike, so that one jump does not decide the coefficients.
                moments *= _MEMORY
                moments += products / (products.trace() + 1e-300)
        self.velocities = series[:_ORDER]

    def next_velocity(self) -> Matrix:
        if not self._moments.any():
            return self.velocities[0]
        common, rest = (
            np.linalg.solve(m[1:, 1:] + (_RIDGE * m.trace() + 1e-12) * np.eye(_ORDER), m[1:, 0]) @ rows
            for m, rows in zip(self._moments, _split(_padded(self.velocities, _ORDER)), strict=True)
        )
        return common + rest.reshape(self.velocities[0].shape)


def _padded(series: list[Matrix], length: int) -> Matrix:
    return np.stack(series + series[-1:] * (length - len(series)))


def _split(series: Matrix) -> tuple[Matrix, Matrix]:
    """For each velocity its mean over the slots, and what is left, as one row each."""
    common = series.mean(axis=1)
    return common, (series - common[:, None]).reshape(len(series), -1)
