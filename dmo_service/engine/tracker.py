"""One problem followed through its changes.

tracker = Tracker(problem, Settings(seed=1))
for context in feed:
    batch = tracker.change(context)
    for _ in range(10):
        batch = tracker.tell(batch.id, *evaluate(batch.x, context))
    front = tracker.front()
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from dmo_client.errors import FailedPrecondition, InvalidArgument
from dmo_client.outcome import Outcome
from dmo_client.problem import Problem
from dmo_service.engine.archive import Archive, Front
from dmo_service.engine.arrays import Indices, Matrix, Vector
from dmo_service.engine.detection import Detector
from dmo_service.engine.directions import match_to_directions
from dmo_service.engine.environment import Environment, Pace, check_time, context_vector
from dmo_service.engine.facts import Facts, Handout, Results
from dmo_service.engine.health import Health
from dmo_service.engine.ledger import Ledger, Outstanding
from dmo_service.engine.points import FROM_OPTIMIZER, FROM_PREDICTOR, Candidates, Points
from dmo_service.engine.prediction import Prediction
from dmo_service.engine.predictors.base import Lesson
from dmo_service.engine.registry import OPTIMIZERS, PREDICTORS
from dmo_service.engine.settings import Settings
from dmo_service.engine.setup import Setup
from dmo_service.engine.space import BoundsUpdate
from dmo_service.engine.state import Stateful, Tree
from dmo_service.engine.told import LARGEST_VALUE, Told

_FEW = 0.1  # of a population
_NO_ROWS = np.empty(0, np.int64)


@dataclass(frozen=True)
class Batch:
    id: int
    x: Matrix
    """In the user's units. Do not write to it."""
    outcome: Outcome


@dataclass(frozen=True)
class Finished:
    """An environment that a change has ended."""

    environment: Environment
    front: Front
    evaluations: int
    failed: int


class Tracker(Stateful):
    """Takes and returns the user's units. A call that raises a `DmoError` has changed nothing."""

    saved = (
        *("environment", "health", "optimizer", "predictor", "prediction", "last_objectives"),
        *("_last", "_pace", "_ledger", "_archive", "_constraints", "_detector", "_predicted_objectives"),
        "_is_announced",
    )

    def __init__(self, problem: Problem, settings: Settings) -> None:
        settings.check(problem)
        self.problem = problem
        self.setup = setup = Setup.of(problem, settings.population, settings.seed)
        self.optimizer = OPTIMIZERS.build(settings.optimizer, setup)
        self.predictor = PREDICTORS.build(settings.predictor, setup)
        self.environment: Environment | None = None
        self.finished: Finished | None = None  # set by each change, for the caller to keep
        self.health = Health(setup)
        self.prediction = Prediction(setup)
        self.signs = np.array(problem.signs)
        # The population that the last environment with results ended with, in slot order.
        self.last_objectives: Matrix | None = None
        self._last = np.zeros((setup.population, setup.space.size))
        self._space, self._constraints = setup.space, setup.constraints
        self._batch_size = settings.rows_per_batch
        self._pace = Pace()
        self._is_announced = False  # an evaluator's first ask must not decide whether changes have a time
        self._ledger = Ledger(self._batch_size * setup.space.size)
        self._archive = Archive(setup.population, setup.no_points())
        self._detector = (
            Detector(setup, min(self._batch_size, setup.population)) if settings.detect_changes else None
        )
        self._sentinels = self._detector.count if self._detector else 0
        self._first_rows = np.arange(setup.population - self._sentinels)
        self._predicted_objectives = np.empty((0, setup.objectives))

    def change(
        self,
        context: Mapping[str, float] | None = None,
        bounds: BoundsUpdate | None = None,
        time: float | None = None,
    ) -> Batch:
        """Starts the next environment and returns its predicted population."""
        values = context_vector(self.problem.context, context or {})
        in_force = self._space.updated_bounds(bounds or {})
        check_time(time, self.environment if self._is_announced else None)
        self._is_announced = True
        self._start(values, in_force, time)
        return self._predicted_batch(Outcome.ACCEPTED)

    def repeat_change(self) -> Batch:
        """What the last `change` returned, for one that is announced twice."""
        batch = self._ledger.find(self._ledger.first_id)
        if isinstance(batch, Outstanding):
            return Batch(batch.id, batch.candidates.x, Outcome.DUPLICATE)
        candidates = self._with_sentinels([self.prediction.candidates[self._first_rows]])
        return Batch(self._ledger.first_id, self._space.to_user(candidates.x), Outcome.DUPLICATE)

    def ask(self) -> Batch:
        if self.environment is None:
            self._start_unannounced()
        return self._next_batch(Outcome.ACCEPTED)

    def tell(
        self,
        batch_id: int,
        objectives: Matrix,
        constraints: Matrix | None = None,
        x: Matrix | None = None,
        rows: Indices | None = None,
    ) -> Batch:
        """Takes results for `rows` of a batch, or for all of it, and returns the next batch."""
        results = Told.checked(self.setup, self.signs, objectives, constraints, x)
        batch = self._ledger.find(batch_id)
        if isinstance(batch, Outcome):
            return self._next_batch(batch)
        is_whole, rows = rows is None, batch.checked_rows(rows, len(objectives))
        told = batch.candidates if is_whole else batch.candidates[rows]
        if x is not None:
            self._check_points(x, results)
            told = told.moved_to(x.copy())
        if np.count_nonzero(batch.is_told) and not (is_new := ~batch.is_told[rows]).all():
            if not is_new.any():
                return self._next_batch(Outcome.DUPLICATE)
            rows, told, results = rows[is_new], told[is_new], results[is_new]
        if self._reveals_change(batch, rows, results):
            return self._predicted_batch(Outcome.CHANGE_DETECTED)
        self._settle(batch, rows, results)
        self._absorb(told, results)
        return self._next_batch(Outcome.ACCEPTED)

    def report(self, x: Matrix, objectives: Matrix, constraints: Matrix | None, environment: int) -> Outcome:
        """Takes points that the user chose and evaluated in that environment."""
        results = Told.checked(self.setup, self.signs, objectives, constraints, x)
        current = self.environment.number if self.environment else 0
        if not 0 <= environment <= current:
            raise InvalidArgument(f"environment is {environment}, but the tracker is at {current}")
        if environment < current:
            return Outcome.STALE
        self._check_points(x, results)
        if self.environment is None:
            self._start_unannounced()
        self._absorb(Candidates.of(x.copy()), results)
        return Outcome.ACCEPTED

    def points_out(self, batch_id: int) -> Matrix | None:
        """That batch's points as they were handed out, while it waits for results."""
        batch = self._ledger.find(batch_id)
        return batch.candidates.x if isinstance(batch, Outstanding) else None

    def front(self) -> Front:
        return self._as_front(self._archive.front())

    def feasible_points(self) -> Front:
        """More of this environment than the front, dominated points included."""
        return self._as_front(self._archive.kept())

    def predicted_population(self) -> tuple[Matrix, Matrix]:
        """This environment's prediction, and the objectives of as much of it as has been evaluated."""
        x = self._space.to_user(self.prediction.candidates.x[: self.setup.population])
        return x, self._predicted_objectives * self.signs

    def adopt(self, x: Matrix) -> None:
        """Makes `x` the points of the newest batch.

        A replay calls it with what was really handed out, which another build would not regenerate.
        """
        batch = self._ledger.newest
        count = batch.sentinels
        if self._detector and not np.array_equal(x[:count], batch.candidates.x[:count]):
            self._detector.sentinels = self._space.to_unit(x[:count])
        batch.candidates = batch.candidates.moved_to(x)

    def facts(self) -> Facts:
        """What another release needs to `relearn`. It shares arrays with the tracker, as `save` does."""
        front, current, ledger = self.front(), None, self._ledger
        x, values = front.x, np.hstack([front.objectives, front.constraints])
        sentinels, sentinel_values = x[:0], values[:0]
        if self._detector:
            sentinels, sentinel_values = (
                self._space.to_user(self._detector.sentinels),
                self._detector.latest,
            )
        if self.health.has_results and not len(x):
            nearest = self.optimizer.population()
            x = self._space.to_user(nearest.x)
            values = np.hstack([nearest.objectives * self.signs, nearest.constraints])
        if now := self.environment:
            current = Results(now.number, now.context, now.bounds, now.time, x, values)
        handouts = [Handout(batch.id, batch.candidates.x, batch.is_told) for batch in ledger.batches]
        ids = ledger.first_id, ledger.next_id, ledger.expired_id
        return Facts(current, self.predicted_population()[0], handouts, *ids, sentinels, sentinel_values)

    def relearn(self, past: Iterable[Results], facts: Facts) -> None:
        """Makes a new tracker carry on from `facts`, after living through the environments before them."""
        if facts.current is None:
            return
        for results in (*past, facts.current):
            self._start(results.context, results.bounds, results.time, results.number)
            if results is facts.current:
                self.prediction.lead_with(self._space.to_unit(facts.predicted))
            for first in range(0, len(results.x), self.setup.population):
                rows = slice(first, first + self.setup.population)
                objectives, constraints = np.hsplit(results.values[rows], [self.setup.objectives])
                told = Told.checked(self.setup, self.signs, objectives, constraints, None)
                self._absorb(Candidates.of(results.x[rows]), told)
        self.finished = None
        # With detection, environments also start unannounced.
        self._is_announced = facts.current.time is not None or (
            facts.current.number > 0 and not self._detector
        )
        self._ledger.resume(facts, self._sentinels)
        if self._detector:
            self._detector.resume(self._space.to_unit(facts.sentinels), facts.sentinel_values)

    def save(self) -> Tree:
        return {**super().save(), "rng": self.setup.rng.bit_generator.state}

    def restore(self, tree: Tree) -> None:
        super().restore(tree)
        self.setup.rng.bit_generator.state = tree["rng"]
        if self.environment:
            self._space.narrow(self.environment.bounds)

    def _start_unannounced(self) -> None:
        if self.problem.context:
            raise FailedPrecondition(f"call change first, with the context {list(self.problem.context)}")
        self._start(np.empty(0), self._space.declared, None)

    def _start(self, context: Vector, bounds: Matrix, time: float | None, number: int = 0) -> None:
        clock = 0.0
        if ended := self.environment:
            self._finish(ended)
            number, clock = ended.number + 1, ended.clock + self._pace.step(ended.time, time)
        self.environment = Environment(number, context, bounds, time, clock)
        self._space.narrow(bounds)
        self._constraints.start()
        self._ledger.start()
        self._archive.clear()
        self.health.start()
        self._predicted_objectives = self._predicted_objectives[:0]
        if self.last_objectives is None:
            self._last = self._space.spread(self.setup.population, self.setup.rng)
        predicted = self.predictor.predict(self.environment, self._last)
        self.prediction.start(predicted.moved_to(self._space.repair(predicted.x)))
        self.optimizer.start(self.environment, self.prediction.candidates)
        if self._detector:
            self._detector.start(self._last)

    def _finish(self, environment: Environment) -> None:
        front = self._archive.front()
        self.finished = Finished(
            environment, self._as_front(front), self.health.evaluations, self.health.failed
        )
        if not self.health.has_results:
            return
        population = self.optimizer.population()
        x, count = population.x, len(population)
        if not (self.optimizer.keeps_slots and count == self.setup.population):
            population = population[match_to_directions(population.objectives, self.setup.directions)]
            # A change that cuts the prediction's evaluation short must not shrink it to a few points.
            is_cut_short = len(self._predicted_objectives) and count < _FEW * self.setup.population
            x = self.prediction.amended_by(population.x) if is_cut_short else population.x
        self._last = np.where(self._space.is_pinned, self._last, x)
        self.last_objectives = population.objectives.copy()
        lesson = Lesson(environment, self._last, population, self._for_methods(front))
        self.health.learn(lesson, self.prediction.candidates)
        self.predictor.learn(lesson)

    def _check_points(self, x: Matrix, results: Told) -> None:
        # A failed row may hold anything: its repair is often what failed.
        self._space.check(np.where(results.failed[:, None], self._space.in_force[0], x))

    def _reveals_change(self, batch: Outstanding, rows: Indices, results: Told) -> bool:
        if not self._detector or not self.environment:
            return False
        is_sentinel = rows < batch.sentinels
        if not is_sentinel.any():
            return False
        values = results[is_sentinel].side_by_side(self.signs)
        if not self._detector.has_changed(batch.id, rows[is_sentinel], values):
            if len(worn := self._detector.worn_out()) and self.health.has_results:
                best = self.optimizer.population().best_available()
                self._detector.renew(worn, best.x, self._ledger.next_id)
            return False
        self._start(self.environment.context, self.environment.bounds, self.environment.time)
        return True

    def _settle(self, batch: Outstanding, rows: Indices, results: Told) -> None:
        self._ledger.mark_told(batch, rows)
        if len(batch.predicted):
            places = rows - batch.sentinels
            told = batch.predicted[places[(places >= 0) & (places < len(batch.predicted))]]
            self.prediction.settle(batch.id, told, len(rows) > 0 and bool(results.failed.all()))

    def _absorb(self, told: Candidates, results: Told) -> None:
        """Passes results on to everything that learns from them."""
        if failures := int(np.count_nonzero(results.failed)):
            told, results = told[~results.failed], results[~results.failed]
        self._constraints.calibrate(results.constraints)
        violation = self._constraints.violation(results.constraints)
        exact = Points.evaluated(told, results.objectives, results.constraints, violation)
        points = self._for_methods(exact, results.has_huge_values)
        self.health.observe(points, failures)
        if not len(violation):
            return
        self._archive.add(exact[violation == 0] if np.count_nonzero(violation) else exact)
        self.health.look_at(self._archive)
        if room := self.setup.population - len(self._predicted_objectives):
            predicted = exact.objectives[exact.origin == FROM_PREDICTOR][:room]
            self._predicted_objectives = np.concatenate([self._predicted_objectives, predicted])
        self.optimizer.tell(points)
        if further := self.predictor.observe(points):
            self.prediction.put_first(further.moved_to(self._space.repair(further.x)))

    def _for_methods(self, exact: Points, has_huge_values: bool = True) -> Points:
        objectives, constraints = exact.objectives, exact.constraints
        if has_huge_values:
            objectives, constraints = (
                part.clip(-LARGEST_VALUE, LARGEST_VALUE) for part in (objectives, constraints)
            )
        x = self._space.to_unit(exact.x)
        return Points(x, exact.slot, exact.tag, exact.origin, objectives, constraints, exact.violation)

    def _as_front(self, exact: Points) -> Front:
        return Front(exact.x, exact.objectives * self.signs, exact.constraints)

    def _next_batch(self, outcome: Outcome) -> Batch:
        """Predicted points that still need evaluating, then the optimizer's."""
        count = self._batch_size - self._sentinels
        parts, rows = [], _NO_ROWS
        if not self.prediction.is_exhausted:
            rows = self.prediction.lease(count, self._ledger.next_id, self._ledger.overdue_id)
            parts.append(self.prediction.candidates[rows])
        if missing := count - len(rows):
            if self.health.has_results:
                new = self.optimizer.ask(missing).proposed_by(FROM_OPTIMIZER)
            else:
                new = self.prediction.scatter(missing)
            parts.append(new.moved_to(self._space.mutate_discrete(new.x, self.setup.rng)))
        return self._hand_out(parts, rows, outcome)

    def _predicted_batch(self, outcome: Outcome) -> Batch:
        """It holds no lease on its rows: its receiver may be a feed that evaluates nothing."""
        return self._hand_out([self.prediction.candidates[self._first_rows]], self._first_rows, outcome)

    def _hand_out(self, parts: list[Candidates], predicted_rows: Indices, outcome: Outcome) -> Batch:
        candidates = self._with_sentinels(parts)
        x = self._space.to_user(candidates.x)
        self._ledger.add(candidates.moved_to(x), self._sentinels, predicted_rows)
        return Batch(self._ledger.newest.id, x, outcome)

    def _with_sentinels(self, parts: list[Candidates]) -> Candidates:
        if self._detector:
            parts = [Candidates.of(self._detector.sentinels), *parts]
        return parts[0] if len(parts) == 1 else Candidates.join(parts)
