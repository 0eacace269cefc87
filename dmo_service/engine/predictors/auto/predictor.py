"""Makes several forecasts, fills the population mostly from the best, and lets the results judge them."""

import numpy as np

from dmo_client.methods import Auto
from dmo_service.engine.arrays import Matrix
from dmo_service.engine.environment import Environment
from dmo_service.engine.fragile import is_fragile
from dmo_service.engine.points import FROM_PREDICTOR, Candidates, Points
from dmo_service.engine.predictors.auto.matching import breadth, gap, offsets
from dmo_service.engine.predictors.auto.motion import Motion
from dmo_service.engine.predictors.auto.race import FORECASTS, NO_FORECAST, SHAKEN, Race
from dmo_service.engine.predictors.auto.rehearsal import Rehearsal
from dmo_service.engine.predictors.auto.shake import Shake
from dmo_service.engine.predictors.auto.stillness import Stillness
from dmo_service.engine.predictors.base import Lesson, Predictor
from dmo_service.engine.setup import Setup

_ERROR_ROWS = 30
_SAMPLE_ROWS = 600
# If fewer of the shaken points match it, the first population is still right, and newcomers must beat it.
_UNBEATEN = 0.1


class AutoPredictor(Predictor[Auto]):
    options_type = Auto
    saved = (
        *("_motion", "_race", "_rehearsal", "_shake", "_stillness", "_forecasts"),
        *("_entries", "_sample", "_seen", "_is_racing", "_trusted"),
    )

    def __init__(self, setup: Setup, options: Auto) -> None:
        super().__init__(setup, options)
        self._motion, self._race = Motion(setup), Race()
        self._rehearsal, self._shake = Rehearsal(setup), Shake(setup)
        self._stillness = Stillness()
        self._forecasts: dict[str, Matrix] = {}
        # This environment's results: those of the forecasts, the latest of all, and their number.
        self._entries = self._sample = setup.no_points()
        self._seen = 0
        self._trusted: Matrix | None = None  # the best forecast, if no search has followed it
        self._is_racing = False

    @property
    def leading_forecast(self) -> str:
        return self._race.leader

    def learn(self, lesson: Lesson) -> None:
        x, space, race, entries = lesson.x, self.setup.space, self._race, self._unshaken()
        if len(entries) > 1:
            race.judge(
                entries,
                lesson.front,
                {name: breadth(each) / breadth(x) for name, each in self._forecasts.items()},
            )
        else:
            race.judge_by_distance({name: gap(x, each) for name, each in self._forecasts.items()})
        if self._keeps_sample():
            self._rehearsal.learn(self._sample, lesson)
        self._trusted = None
        if self._forecasts and self._keeps_sample() and (self._sample.origin == FROM_PREDICTOR).all():
            x = self._learn_without_search(lesson)
        else:
            self._stillness.start_from(lesson.population)
            if self._forecasts and race.leader != "model":
                used = space.repair(self._forecasts[race.leader])
                self._shake.learn(offsets(x[:_ERROR_ROWS], used, self.setup.objectives) * ~space.is_pinned)
        # Beside a model that keeps up with the leader, following single points is not worth its time.
        has_good_model = "model" in self._forecasts and race.is_close_to_leader("model")
        self._motion.learn(x, lesson.environment.clock, in_detail=not has_good_model)

    def predict(self, environment: Environment, last: Matrix) -> Candidates:
        self._forecasts = forecasts = self._motion.forecasts(environment.clock)
        self._sample = self._entries = self._entries[:0]
        self._seen, self._is_racing = 0, bool(forecasts)
        if not forecasts:
            return Candidates.by_slot(last)
        if self._stillness.is_settled:
            self._forecasts = forecasts = {"keep": forecasts["keep"]}
        elif self._trusted is not None:
            if not np.array_equal(self._trusted, forecasts["keep"]):
                forecasts["polish"] = forecasts["keep"]
            forecasts["keep"] = self._trusted
        if self.setup.context_size:
            start = forecasts[self._race.best_of(forecasts)]
            will_lead = self._race.best_of([*forecasts, "model"]) == "model"
            solved = self._rehearsal.forecast(start, environment, in_full=will_lead)
            if solved is not None:
                forecasts["model"] = np.where(self.setup.space.is_pinned, last, solved)
        tags = self._race.assign(forecasts, len(last), self.setup.rng)
        x, leader = np.empty_like(last), self._race.leader
        for name, forecast in forecasts.items():
            np.copyto(x, forecast, where=(tags == FORECASTS.index(name))[:, None])
        is_shaken = self._shake.apply(
            x, tags == FORECASTS.index(leader), leader == "model", self._stillness.is_settled
        )
        return Candidates.of(x, np.arange(len(x)), np.where(is_shaken, SHAKEN, tags))

    def observe(self, points: Points) -> Candidates | None:
        size, before = self.setup.population, self._seen
        self._seen += len(points)
        if self._keeps_sample():
            self._sample = Points.join([self._sample, points])[-_SAMPLE_ROWS:]
        if not self._forecasts or before >= size:
            return None
        is_entry = (points.origin == FROM_PREDICTOR) & (points.tag != NO_FORECAST)
        self._entries = Points.join([self._entries, points[is_entry]])
        if not self._is_racing or self._seen < size // 2:
            return None
        self._is_racing = False
        if len(entries := self._unshaken()) < 2 or not self._race.is_upset(entries):
            return None
        x = self._forecasts[self._race.leader][: size // 2]
        return Candidates.of(x, np.arange(len(x)), np.full(len(x), NO_FORECAST))

    def _learn_without_search(self, lesson: Lesson) -> Matrix:
        """Where the Pareto set was, if only predicted points were evaluated.

        The best forecast is kept as it is. A model of the results moves a copy, which joins the next race.
        """
        space, race = self.setup.space, self._race
        was_settled = self._stillness.is_settled
        self._stillness.judge(self._unshaken(), self._entries[self._entries.tag == SHAKEN])
        if was_settled and not self._stillness.is_settled:
            self._shake.probe_afresh()
        elif race.leader != "model":
            success = race.success_of_shaken(self._entries, lesson.front)
            self._shake.probe(success)
            if len(self._forecasts) == 1 and success is not None and success < _UNBEATEN:
                race.trust_leader()
        if self._stillness.is_still and not self._stillness.is_settled:
            # There is no motion to find, only a better front. The best results are the way there.
            self._stillness.start_from(lesson.population)
            return lesson.x
        name = race.best_of(self._forecasts)
        self._trusted = best = np.where(space.is_pinned, lesson.x, space.repair(self._forecasts[name]))
        if name == "model" or self._stillness.is_settled:
            return best
        start = space.repair(best)
        polished = self._rehearsal.polished(start[:_ERROR_ROWS], lesson.environment)
        step = offsets(polished, start, self.setup.objectives).mean(axis=0)
        return np.where(space.is_pinned | is_fragile(best, space), best, space.repair(best + step))

    def _unshaken(self) -> Points:
        return self._entries[self._entries.tag != SHAKEN]

    def _keeps_sample(self) -> bool:
        return bool(self.setup.context_size) or self._seen <= self.setup.population
