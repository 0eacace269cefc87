"""The population prediction strategy (Zhou, Jin and Zhang 2014): a moving centre, and a manifold about it."""

import numpy as np
from scipy.spatial.distance import cdist

from dmo_client.methods import Pps
from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.environment import Environment
from dmo_service.engine.points import Candidates
from dmo_service.engine.predictors.base import Lesson, Predictor
from dmo_service.engine.predictors.random import random_share, reinitialised
from dmo_service.engine.setup import Setup
from dmo_service.engine.variation import halfway_to_bounds

_WARM_UP_SHARE = 0.5
# The distance between manifolds is a mean over at most this many slots, and any prefix is spread evenly.
_MOST_MEASURED = 200
_RANK_TOLERANCE = 1e-9


class PpsPredictor(Predictor[Pps]):
    options_type = Pps
    saved = ("_centres", "_manifold", "_manifold_variance")

    def __init__(self, setup: Setup, options: Pps) -> None:
        super().__init__(setup, options)
        self._centres = np.empty((0, setup.space.size))  # oldest first
        self._manifold = np.zeros((setup.population, setup.space.size))
        self._manifold_variance = 0.0

    def learn(self, lesson: Lesson) -> None:
        centre = lesson.x.mean(axis=0)
        manifold = lesson.x - centre
        distance = cdist(manifold[:_MOST_MEASURED], self._manifold).min(axis=1).mean()
        self._manifold, self._manifold_variance = manifold, distance**2 / self.setup.space.size
        self._centres = np.vstack([self._centres, centre])[-self.options.window :]

    def predict(self, environment: Environment, last: Matrix) -> Candidates:
        # With no more equations than coefficients, the regression would fit the noise exactly.
        if len(self._centres) <= 2 * self.options.order:
            return reinitialised(last, random_share(_WARM_UP_SHARE, self.setup), self.setup)
        centre, variance = autoregression(self._centres, self.options.order)
        noise = np.sqrt(variance + self._manifold_variance) * self.setup.rng.standard_normal(last.shape)
        return Candidates.by_slot(halfway_to_bounds(centre + self._manifold + noise, last, self.setup.space))


def autoregression(series: Matrix, order: int) -> tuple[Vector, Vector]:
    """The next value of each column by least squares, and the mean squared error of that fit."""
    lags = np.lib.stride_tricks.sliding_window_view(series.T, order, axis=1)  # (n, equations + 1, order)
    targets = series.T[:, order:, None]
    fitted = lags @ (np.linalg.pinv(lags[:, :-1], _RANK_TOLERANCE) @ targets)
    return fitted[:, -1, 0], ((fitted[:, :-1] - targets) ** 2).mean(axis=(1, 2))
