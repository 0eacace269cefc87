"""Makes several forecasts, fills the population mostly from the best, and lets the results judge them."""

import numpy as np

from dmo_client.auto import Auto
from dmo_service.engine.arrays import Mask, Matrix, Vector
from dmo_service.engine.environment import Environment
from dmo_service.engine.points import FROM_PREDICTOR, Candidates, Points
from dmo_service.engine.predictors.auto.matching import gap, local_mean, origins, projection
from dmo_service.engine.predictors.auto.motion import Motion
from dmo_service.engine.predictors.auto.race import FORECASTS, NO_FORECAST, Race
from dmo_service.engine.predictors.auto.rehearsal import Rehearsal
from dmo_service.engine.predictors.base import Lesson, Predictor
from dmo_service.engine.setup import Setup

# After many changes without results, a straight line would only lead to the bounds.
_LONGEST_FORECAST = 4.0
_SLOT_NEIGHBOURS, _FLOW_NEIGHBOURS = 12, 5
_SHAKEN_SHARE, _SHAKE, _FIRST_SHAKE, _LEAST_SHAKE, _MODEL_SHAKE = 0.3, 0.7, 0.02, 0.002, 0.01
# With at most this many populations of results per environment, the search alone cannot keep up.
_STARVED = 2
_SAMPLE_ROWS = 600


class AutoPredictor(Predictor[Auto]):
    options_type = Auto
    saved = (
        *("_slots", "_flow", "_race", "_rehearsal", "_forecasts", "_entries", "_sample"),
        *("_seen", "_errors", "_last", "_clock", "_is_racing"),
    )

    def __init__(self, setup: Setup, options: Auto) -> None:
        super().__init__(setup, options)
        self._slots, self._flow, self._race, self._rehearsal = Motion(), Motion(), Race(), Rehearsal(setup)
        self._along_front = local_mean(setup.directions, _SLOT_NEIGHBOURS)
        self._forecasts: dict[str, Matrix] = {}
        self._entries = self._sample = (
            setup.no_points()
        )  # this environment's results: of forecasts, and of all
        self._seen = 0
        self._errors: Matrix | None = None  # from the leading forecast to what was then found
        self._last: Matrix | None = None
        self._clock = 0.0
        self._is_racing = False

    @property
    def leading_forecast(self) -> str:
        return self._race.leader

    def learn(self, lesson: Lesson) -> None:
        x, old, m = lesson.x, self._last, self.setup.objectives
        if len(self._entries) > 1:
            self._race.judge(self._entries, lesson.front)
        else:
            self._race.judge_by_distance({name: gap(x, each) for name, each in self._forecasts.items()})
        if old is not None:
            step = lesson.environment.clock - self._clock
            self._slots.learn(self._along_front.of(x - old) / step, self._slots.velocities)
            back = origins(x, old, m)
            flow = local_mean(x, _FLOW_NEIGHBOURS).of(x - back.of(old)) / step
            self._flow.learn(flow, [back.of(velocity) for velocity in self._flow.velocities])
            used = self.setup.space.repair(self._forecasts[self._race.leader])
            self._errors = (x - projection(x, used, m).of(used)) * ~self.setup.space.is_pinned
        self._last, self._clock = x, lesson.environment.clock
        if self._uses_model():
            self._rehearsal.learn(self._sample, lesson.front, self._conditions(lesson.environment))

    def predict(self, environment: Environment, last: Matrix) -> Candidates:
        if self._last is not None:
            self._forecasts = self._forecast(environment, last)
        self._sample = self._entries = self.setup.no_points()
        self._seen, self._is_racing = 0, bool(self._forecasts)
        if not self._forecasts:
            return Candidates.by_slot(last)
        tags = self._race.assign(self._forecasts, len(last), self.setup.rng)
        x = np.empty_like(last)
        for name, forecast in self._forecasts.items():
            np.copyto(x, forecast, where=(tags == FORECASTS.index(name))[:, None])
        is_shaken = (self.setup.rng.random(len(x)) < _SHAKEN_SHARE) & (
            tags == FORECASTS.index(self._race.leader)
        )
        is_shaken |= _is_repeat(x)
        x[is_shaken] += self._shake(int(is_shaken.sum()))
        return Candidates.of(x, np.arange(len(x)), np.where(is_shaken, NO_FORECAST, tags))

    def observe(self, points: Points) -> Candidates | None:
        size, before = self.setup.population, self._seen
        self._seen += len(points)
        if self._uses_model():
            self._sample = Points.join([self._sample, points])[-_SAMPLE_ROWS:]
        if not self._forecasts or before > size:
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

    def _forecast(self, environment: Environment, last: Matrix) -> dict[str, Matrix]:
        forecasts = {"keep": last}
        if self._slots.velocities:
            ahead = min(environment.clock - self._clock, _LONGEST_FORECAST)
            velocities = {
                "shift": self._slots.velocities[0].mean(axis=0),
                "drift": self._slots.velocities[0],
                "trend": self._slots.next_velocity(),
                "flow": self._flow.velocities[0],
                "flow trend": self._flow.next_velocity(),
            }
            forecasts |= {name: last + ahead * velocity for name, velocity in velocities.items()}
        if self._uses_model():
            solved = self._rehearsal.forecast(
                forecasts[self._race.best_of(forecasts)], self._conditions(environment)
            )
            if solved is not None:
                forecasts["model"] = np.where(self.setup.space.is_pinned, last, solved)
        return forecasts

    def _shake(self, count: int) -> Matrix:
        """A converged population has no spread left to follow with. The last forecast's errors supply it."""
        rng, errors = self.setup.rng, self._errors
        noise = rng.standard_normal((count, self.setup.space.size))
        if self._race.leader == "model":
            return _MODEL_SHAKE * noise
        if errors is None:
            return _FIRST_SHAKE * noise
        alike = errors[rng.integers(len(errors), size=count)] * rng.standard_normal((count, 1))
        return max(_SHAKE * np.median(np.abs(errors)), _LEAST_SHAKE) * noise + _SHAKE * alike

    def _uses_model(self) -> bool:
        return bool(self.setup.context_size) or self._seen <= _STARVED * self.setup.population

    def _conditions(self, environment: Environment) -> Vector:
        return environment.context if self.setup.context_size else np.array([environment.clock])


def _is_repeat(x: Matrix) -> Mask:
    is_repeat = np.ones(len(x), bool)
    is_repeat[np.unique(x @ np.sqrt(np.arange(2.0, x.shape[1] + 2)), return_index=True)[1]] = False
    return is_repeat
