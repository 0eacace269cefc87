"""Prediction by support vector regression (Muruganantham 2017, section 4.4)."""

import itertools

import numpy as np

from dmo_client.methods import Random, Svr
from dmo_service.engine.arrays import Matrix
from dmo_service.engine.environment import Environment
from dmo_service.engine.points import Candidates
from dmo_service.engine.predictors.base import Lesson, Predictor
from dmo_service.engine.predictors.nu_svr import forecast
from dmo_service.engine.predictors.random import RandomPredictor
from dmo_service.engine.setup import Setup

# Every pair of C and gamma is tried on this many slots at each change, and older errors fade.
_TRIAL_SLOTS = 3
_ERROR_MEMORY = 0.9


class SvrPredictor(Predictor[Svr]):
    """Every variable of every slot is a series over the last `window` environments."""

    options_type = Svr
    saved = ("_history", "_clocks", "_errors")

    def __init__(self, setup: Setup, options: Svr) -> None:
        super().__init__(setup, options)
        self._grid = list(itertools.product(options.c, options.gamma))
        self._warm_up = RandomPredictor(setup, Random())
        self._history = np.empty((0, setup.population, setup.space.size))  # oldest first
        self._clocks = np.empty(0)
        self._errors = np.zeros((len(self._grid), setup.space.size))

    @classmethod
    def populations_kept(cls, options: Svr) -> int:
        return options.window

    def learn(self, lesson: Lesson) -> None:
        window, clock = self.options.window, lesson.environment.clock
        # The trials start early, so that the first forecast already has their verdict.
        if len(self._grid) > 1 and len(self._clocks) >= max(window * 3 // 4, 2):
            self._try_parameters(lesson.x, clock)
        self._history = np.concatenate([self._history[1 - window :], lesson.x[None]])
        self._clocks = np.append(self._clocks[1 - window :], clock)

    def predict(self, environment: Environment, last: Matrix) -> Candidates:
        if len(self._clocks) < self.options.window:
            return self._warm_up.predict(environment, last)
        space, x = self.setup.space, last.copy()
        choices = self._errors.argmin(axis=0)
        for choice in np.unique(choices):
            columns = (choices == choice) & ~space.is_pinned
            x[:, columns] = self._forecast(self._history[:, :, columns], environment.clock, choice)
        if self.options.boundary == "deflect":
            x = 2 * np.clip(x, space.low, space.high) - x  # equation 4.4
        return Candidates.by_slot(x)

    @property
    def leading_forecast(self) -> str:
        return self.options.name if len(self._clocks) == self.options.window else Random.name

    def _try_parameters(self, found: Matrix, clock: float) -> None:
        """Algorithm 4.1, online: how well would each pair have forecast what the optimizer then found?"""
        slots = self.setup.rng.permutation(self.setup.population)[:_TRIAL_SLOTS]
        is_free = ~self.setup.space.is_pinned
        history, found = self._history[:, slots][:, :, is_free], found[slots][:, is_free]
        for choice, errors in enumerate(self._errors):
            error = ((self._forecast(history, clock, choice) - found) ** 2).mean(axis=0)  # equation 4.2
            errors[is_free] = _ERROR_MEMORY * errors[is_free] + error

    def _forecast(self, history: Matrix, clock: float, choice: int) -> Matrix:
        """The thesis's variables run from -1 to 1, and the meaning of C depends on that."""
        options, elapsed = self.options, np.append(self._clocks, clock) - self._clocks[0]
        times = elapsed * (options.time_span * (len(history) - 1) / (options.window - 1) / elapsed[-2])
        series = 2 * history.reshape(len(history), history[0].size) - 1
        c, gamma = self._grid[choice]
        values = forecast(times[:-1], series, times[-1], c, gamma, options.nu)
        return (values.reshape(history.shape[1:]) + 1) / 2
