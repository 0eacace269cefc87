"""Forecasts from how the population has lately moved."""

import numpy as np

from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.fragile import is_fragile
from dmo_service.engine.predictors.auto.matching import local_mean, origins
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful

_ORDER = 3
_NEIGHBOURS = 5
# After many changes without results, a straight line would only lead to the bounds.
_LONGEST_FORECAST = 4.0
_MEMORY = 0.9
_RIDGE = 1e-3


class Motion(Stateful):
    """Each point's latest velocities, and an autoregression that all of them share."""

    saved = ("_x", "_clock", "_shift", "_series", "_moments")

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._x: Matrix | None = None
        self._clock = 0.0
        self._shift: Vector | None = None  # the velocity of the mean
        self._series: list[Matrix] = []  # the velocities of the rows of `_x`, newest first
        self._moments = np.zeros((2, _ORDER + 1, _ORDER + 1))  # of the common motion, and of the rest

    def learn(self, x: Matrix, clock: float, in_detail: bool) -> None:
        """Following single points takes time, so it is done only `in_detail`."""
        old, elapsed = self._x, clock - self._clock
        self._x, self._clock = x, clock
        if old is None:
            return
        self._shift = (x - old).mean(axis=0) / elapsed
        if not in_detail:
            self._series = []
            return
        back = origins(x, old, self._setup.objectives)
        series = [local_mean(x, _NEIGHBOURS).of(x - back.of(old)) / elapsed, *map(back.of, self._series)]
        if len(series) > 2:
            for moments, rows in zip(self._moments, _split(_padded(series, _ORDER + 1)), strict=True):
                products = rows @ rows.T
                # Every change counts alike, so that one jump does not decide the coefficients.
                moments *= _MEMORY
                moments += products / (products.trace() + 1e-300)
        self._series = series[:_ORDER]

    def forecasts(self, clock: float) -> dict[str, Matrix]:
        if self._x is None:
            return {}
        velocities = {"keep": np.zeros(1)}
        if self._shift is not None:
            velocities["shift"] = self._shift
        if self._series:
            velocities["drift"] = self._series[0]
            if self._moments.any():
                velocities["trend"] = self._trend()
        ahead = min(clock - self._clock, _LONGEST_FORECAST) * ~is_fragile(self._x, self._setup.space)
        return {name: self._x + ahead * velocity for name, velocity in velocities.items()}

    def _trend(self) -> Matrix:
        common, rest = (
            np.linalg.solve(m[1:, 1:] + (_RIDGE * m.trace() + 1e-12) * np.eye(_ORDER), m[1:, 0]) @ rows
            for m, rows in zip(self._moments, _split(_padded(self._series, _ORDER)), strict=True)
        )
        return common + rest.reshape(self._series[0].shape)


def _padded(series: list[Matrix], length: int) -> Matrix:
    return np.stack(series + series[-1:] * (length - len(series)))


def _split(series: Matrix) -> tuple[Matrix, Matrix]:
    """For each velocity its mean over the slots, and what is left, as one row each."""
    common = series.mean(axis=1)
    return common, (series - common[:, None]).reshape(len(series), -1)
