"""Kalman prediction with its scoring scheme (Muruganantham 2017, section 3.3)."""

import numpy as np
from filterpy.kalman import KalmanFilter

from dmo_client.methods import Kalman
from dmo_service.engine.arrays import Matrix
from dmo_service.engine.environment import Environment
from dmo_service.engine.points import Candidates
from dmo_service.engine.predictors.base import Lesson, Predictor
from dmo_service.engine.predictors.random import reinitialised
from dmo_service.engine.setup import Setup

# After many changes without results, a straight line would only lead to the bounds.
_LONGEST_FORECAST = 4.0
# Each side of the scoring scheme keeps this share, or it could never be scored again.
_LEAST_SHARE = 0.02


class KalmanPredictor(Predictor[Kalman]):
    """Every variable of every slot is a series. All have the same covariance, so one filter carries them."""

    options_type = Kalman
    saved = ("_state", "_covariance", "_measured", "_clock", "_predicted", "_is_random", "_random_share")

    def __init__(self, setup: Setup, options: Kalman) -> None:
        super().__init__(setup, options)
        self._state = np.zeros((options.order, setup.population * setup.space.size))
        self._covariance = np.eye(options.order)
        self._measured = self._state.copy()  # the last position and its differences
        self._clock: float | None = None  # of the last lesson
        self._predicted = np.zeros((setup.population, setup.space.size))
        self._is_random = np.zeros(setup.population, bool)
        self._random_share = 0.5

    def learn(self, lesson: Lesson) -> None:
        measured = np.zeros_like(self._measured)
        measured[0] = lesson.x.ravel()
        if self._clock is None:
            self._state = measured.copy()
        else:
            step = lesson.environment.clock - self._clock
            for row in range(1, self.options.order):
                measured[row] = (measured[row - 1] - self._measured[row - 1]) / step
            self._filter(measured, step)
            self._score(lesson.x)
        self._measured, self._clock = measured, lesson.environment.clock

    def predict(self, environment: Environment, last: Matrix) -> Candidates:
        if self._clock is None:
            return Candidates.by_slot(last)
        forecast = self._transition(environment.clock - self._clock)[0] @ self._state
        side, fate = self.setup.rng.random((2, len(last)))
        self._is_random = self.options.scoring & (side < self._random_share)
        # The filter's rival is the thesis's RND, which keeps most of its members (3.4.4 and table 3.1).
        x = np.where(self._is_random[:, None], last, forecast.reshape(last.shape))
        candidates = reinitialised(x, self._is_random & (fate < self.options.redrawn_share), self.setup)
        self._predicted[candidates.slot] = self.setup.space.repair(candidates.x)
        return candidates

    def _transition(self, step: float) -> Matrix:
        """Equations 3.9 and 3.12: acceleration reaches the position only through the velocity."""
        order = self.options.order
        return np.eye(order) + min(step, _LONGEST_FORECAST) * np.eye(order, k=1)

    def _filter(self, measured: Matrix, step: float) -> None:
        """Equations 3.6 and 3.7, for re-initialised slots too."""
        order = self.options.order
        identity = np.eye(order)
        kalman = KalmanFilter(dim_x=order, dim_z=order)
        kalman.x, kalman.P = self._state, self._covariance
        kalman.predict(F=self._transition(step), Q=self.options.process_noise * identity)
        # Only with H given does filterpy accept many series at once.
        kalman.update(measured, R=self.options.measurement_noise * identity, H=identity)
        self._state, self._covariance = kalman.x, kalman.P

    def _score(self, found: Matrix) -> None:
        """Algorithm 3.1: each side scores the share of its points that moved less than the average."""
        if self._is_random.all() or not self._is_random.any():
            return
        moved = np.linalg.norm((found - self._predicted)[:, ~self.setup.space.is_pinned], axis=1)
        is_close = moved < moved.mean()
        random_score, kalman_score = is_close[self._is_random].mean(), is_close[~self._is_random].mean()
        if random_score + kalman_score > 0:
            share = random_score / (random_score + kalman_score)
            self._random_share = float(np.clip(share, _LEAST_SHARE, 1 - _LEAST_SHARE))
