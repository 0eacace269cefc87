"""Forecasts from how the population has lately moved."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from dmo_service.engine.arrays import Matrix
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful

_ORDER = 3
# After many changes without results, a straight line would only lead to the bounds.
_LONGEST_FORECAST = 4.0


class Motion(Stateful):
    """Each slot's latest velocities, smoothed along the front, and an autoregression shared by all."""

    saved = ("_last", "_clock", "_velocities", "_moments")

    def __init__(self, setup: Setup) -> None:
        size = setup.population
        places = setup.directions if setup.objectives > 1 else np.arange(size, dtype=float)[:, None]
        count = min(max(size // 8, 2), 32)
        nearest = KDTree(places).query(places, count)[1]
        weights = np.tile(np.linspace(2, 0.5, count) / (1.25 * count), size)
        self._smoother = csr_array((weights, nearest.ravel(), np.arange(size + 1) * count), (size, size))
        self._last: Matrix | None = None
        self._clock = 0.0
        self._velocities: list[Matrix] = []  # newest first
        self._moments = np.zeros((2, _ORDER + 1, _ORDER + 1))  # of the common motion, and of the rest

    def learn(self, x: Matrix, clock: float) -> None:
        if self._last is not None:
            velocity = self._smoother @ (x - self._last) / (clock - self._clock)
            series = [velocity, *self._velocities]
            if len(series) > 2:
                for moments, rows in zip(self._moments, _split(_padded(series, _ORDER + 1)), strict=True):
                    products = rows @ rows.T
                    # Every change counts alike, so that one jump does not decide the coefficients.
                    moments *= 0.9
                    moments += products / (products.trace() + 1e-300)
            self._velocities = series[:_ORDER]
        self._last, self._clock = x, clock

    def forecasts(self, clock: float) -> dict[str, Matrix]:
        if self._last is None or not self._velocities:
            return {}
        ahead = min(clock - self._clock, _LONGEST_FORECAST)
        velocity = self._velocities[0]
        found = {"shift": self._last + ahead * velocity.mean(axis=0), "drift": self._last + ahead * velocity}
        if self._moments.any():
            common, rest = (
                np.linalg.solve(m[1:, 1:] + (1e-3 * m.trace() + 1e-12) * np.eye(_ORDER), m[1:, 0]) @ rows
                for m, rows in zip(self._moments, _split(_padded(self._velocities, _ORDER)), strict=True)
            )
            found["autoregression"] = self._last + ahead * (common + rest.reshape(velocity.shape))
        return found


def _padded(series: list[Matrix], length: int) -> Matrix:
    return np.stack(series + series[-1:] * (length - len(series)))


def _split(series: Matrix) -> tuple[Matrix, Matrix]:
    """For each velocity its mean over the slots, and what is left, as one row each."""
    common = series.mean(axis=1)
    return common, (series - common[:, None]).reshape(len(series), -1)
