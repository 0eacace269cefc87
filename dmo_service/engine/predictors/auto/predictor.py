"""Makes several forecasts, fills the population mostly from the best, and lets the results judge them."""

import numpy as np

from dmo_client.auto import Auto
from dmo_service.engine.arrays import Matrix
from dmo_service.engine.environment import Environment
from dmo_service.engine.points import FROM_PREDICTOR, Candidates, Points
from dmo_service.engine.predictors.auto.matching import breadth, gap, offsets
from dmo_service.engine.predictors.auto.motion import Motion
from dmo_service.engine.predictors.auto.race import FORECASTS, NO_FORECAST, Race
from dmo_service.engine.predictors.auto.rehearsal import Rehearsal
from dmo_service.engine.predictors.auto.shake import Shake
from dmo_service.engine.predictors.base import Lesson, Predictor
from dmo_service.engine.setup import Setup

_ERROR_ROWS = 30
_SAMPLE_ROWS = 600


class AutoPredictor(Predictor[Auto]):
    options_type = Auto
    saved = (
        *("_motion", "_race", "_rehearsal", "_shake", "_forecasts"),
        *("_entries", "_sample", "_seen", "_is_racing"),
    )

    def __init__(self, setup: Setup, options: Auto) -> None:
        super().__init__(setup, options)
        self._motion, self._race = Motion(setup.objectives), Race()
        self._rehearsal, self._shake = Rehearsal(setup), Shake(setup.rng)
        self._forecasts: dict[str, Matrix] = {}
        # This environment's results: those of the forecasts, the latest of all, and their number.
        self._entries = self._sample = setup.no_points()
        self._seen = 0
        self._is_racing = False

    @property
    def leading_forecast(self) -> str:
        return self._race.leader

    def learn(self, lesson: Lesson) -> None:
        x = lesson.x
        if len(self._entries) > 1:
            breadths = {name: breadth(each) / breadth(x) for name, each in self._forecasts.items()}
            self._race.judge(self._entries, lesson.front, breadths)
        else:
            self._race.judge_by_distance({name: gap(x, each) for name, each in self._forecasts.items()})
        if self._keeps_sample():
            self._rehearsal.learn(self._sample, lesson)
        is_by_motion = self._race.leader != "model"
        if self._forecasts and is_by_motion:
            x = self._review(lesson)
        self._motion.learn(x, lesson.environment.clock, in_detail=is_by_motion)

    def predict(self, environment: Environment, last: Matrix) -> Candidates:
        self._forecasts = forecasts = self._motion.forecasts(environment.clock)
        self._sample = self._entries = self._entries[:0]
        self._seen, self._is_racing = 0, bool(forecasts)
        if not forecasts:
            return Candidates.by_slot(last)
        if self.setup.context_size:
            solved = self._rehearsal.forecast(forecasts[self._race.best_of(forecasts)], environment)
            if solved is not None:
                forecasts["model"] = np.where(self.setup.space.is_pinned, last, solved)
        tags = self._race.assign(forecasts, len(last), self.setup.rng)
        x, leader = np.empty_like(last), self._race.leader
        for name, forecast in forecasts.items():
            np.copyto(x, forecast, where=(tags == FORECASTS.index(name))[:, None])
        is_shaken = self._shake.apply(x, tags == FORECASTS.index(leader), leader == "model")
        return Candidates.of(x, np.arange(len(x)), np.where(is_shaken, NO_FORECAST, tags))

    def observe(self, points: Points) -> Candidates | None:
        size, before = self.setup.population, self._seen
        self._seen += len(points)
        if self._keeps_sample():
            self._sample = Points.join([self._sample, points])[-_SAMPLE_ROWS:]
        if not self._forecasts or before >= size:
            return None
        is_entry = (points.origin == FROM_PREDICTOR) & (points.tag != NO_FORECAST)
        self._entries = Points.join([self._entries, points[is_entry]])
        if not self._is_racing or self._seen < size // 2 or len(self._entries) < 2:
            return None
        self._is_racing = False
        if not self._race.is_upset(self._entries):
            return None
        x = self._forecasts[self._race.leader][: size // 2]
        return Candidates.of(x, np.arange(len(x)), np.full(len(x), NO_FORECAST))

    def _review(self, lesson: Lesson) -> Matrix:
        """Measures the leading forecast's error, and returns where the Pareto set really was.

        If only predicted points were evaluated, nothing has searched for it. A model of them must then tell.
        """
        space = self.setup.space
        used = space.repair(self._forecasts[self._race.leader])
        is_starved = self._keeps_sample() and bool((self._sample.origin == FROM_PREDICTOR).all())
        found = lesson.x[:_ERROR_ROWS]
        if is_starved:
            found = self._rehearsal.polished(used[:_ERROR_ROWS], lesson.environment)
        errors = offsets(found, used, self.setup.objectives) * ~space.is_pinned
        self._shake.learn(errors, is_starved)
        if not is_starved:
            return lesson.x
        return np.where(space.is_pinned, lesson.x, space.repair(used + errors.mean(axis=0)))

    def _keeps_sample(self) -> bool:
        return bool(self.setup.context_size) or self._seen <= self.setup.population
