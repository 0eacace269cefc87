"""Makes several forecasts, fills the population mostly from the best, and lets the results judge them."""

import numpy as np

from dmo_client.auto import Auto
from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.environment import Environment
from dmo_service.engine.points import FROM_PREDICTOR, Candidates, Points
from dmo_service.engine.predictors.auto.motion import Motion
from dmo_service.engine.predictors.auto.race import FORECASTS, Race
from dmo_service.engine.predictors.auto.rehearsal import Rehearsal
from dmo_service.engine.predictors.base import Lesson, Predictor
from dmo_service.engine.setup import Setup

_MODEL = FORECASTS.index("model")


class AutoPredictor(Predictor[Auto]):
    options_type = Auto
    saved = (
        "_motion",
        "_race",
        "_rehearsal",
        "_forecasts",
        "_entries",
        "_sample",
        "_seen",
        "_error",
        "_is_starved",
    )

    def __init__(self, setup: Setup, options: Auto) -> None:
        super().__init__(setup, options)
        self._motion, self._race, self._rehearsal = Motion(setup), Race(), Rehearsal(setup)
        self._forecasts: dict[str, Matrix] = {}
        self._entries: Points | None = None
        self._sample = setup.no_points()
        self._seen = 0
        self._error: float | None = None
        self._is_starved = False

    @property
    def leading_forecast(self) -> str:
        return FORECASTS[self._race.leader]

    def learn(self, lesson: Lesson) -> None:
        if self._entries is not None and len(self._entries) > 1:
            self._race.judge(self._entries)
        self._motion.learn(lesson.x, lesson.environment.clock)
        self._is_starved = self._seen <= 2 * self.setup.population
        if self.setup.context_size or self._is_starved:
            self._rehearsal.learn(self._sample, self._conditions(lesson.environment))
        if self._error is None:
            self._error = 0.03
        else:
            missed = (lesson.x - self._forecasts[self.leading_forecast])[:, ~self.setup.space.is_pinned]
            error = float(np.median(np.abs(missed))) if missed.size else self._error
            self._error += 0.5 * (error - self._error)

    def predict(self, environment: Environment, last: Matrix) -> Candidates:
        setup, rng = self.setup, self.setup.rng
        self._sample, self._seen, self._entries = setup.no_points(), 0, None
        if self._error is None:
            return Candidates.by_slot(last)
        self._forecasts = forecasts = {"keep": last, **self._motion.forecasts(environment.clock)}
        if setup.context_size or self._is_starved:
            start = forecasts.get(self._race.best_of(forecasts), last)
            if (solved := self._rehearsal.forecast(start, self._conditions(environment))) is not None:
                forecasts["model"] = np.where(setup.space.is_pinned, last, solved)
        tags = self._race.assign([FORECASTS.index(name) for name in forecasts], len(last), rng)
        x = np.empty_like(last)
        for name, forecast in forecasts.items():
            x[tags == FORECASTS.index(name)] = forecast[tags == FORECASTS.index(name)]
        shaken = rng.random((len(x), 1)) < 0.5
        x += shaken * max(0.7 * self._error, 0.002) * rng.standard_normal(x.shape)
        self._entries = setup.no_points()
        return Candidates.of(x, np.arange(len(x)), tags)

    def observe(self, points: Points) -> Candidates | None:
        self._seen += len(points)
        if self.setup.context_size or self._seen - len(points) < 2 * self.setup.population:
            self._sample = Points.join([self._sample, points])[-300:]
        if self._entries is None:
            return None
        self._entries = Points.join([self._entries, points[points.origin == FROM_PREDICTOR]])
        if len(self._entries) < max(self.setup.population // 2, 2):
            return None
        winner, self._entries = self._race.judge(self._entries), None
        if winner is None:
            return None
        self._race.leader = winner
        return Candidates.by_slot(self._forecasts[FORECASTS[winner]][: self.setup.population // 2])

    def _conditions(self, environment: Environment) -> Vector:
        return environment.context if self.setup.context_size else np.array([environment.clock])
