"""Solving the new environment on a model of past ones, before anything is evaluated in it."""

import numpy as np

from dmo_service.engine.advantage import lead_over
from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.directions import match_to_directions
from dmo_service.engine.environment import Environment
from dmo_service.engine.frame import find_front
from dmo_service.engine.optimizers.auto.elite import Elite
from dmo_service.engine.optimizers.auto.moves import Moves
from dmo_service.engine.points import Candidates, Points
from dmo_service.engine.predictors.base import Lesson
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful
from dmo_service.engine.surrogate.descent import descend, make_feasible
from dmo_service.engine.surrogate.model import Smoothness
from dmo_service.engine.surrogate.surrogate import Fit, Surrogate
from dmo_service.engine.thinning import thin

_CELLS_KEPT = 30_000
_ROWS_PER_ENVIRONMENT, _ROWS_PER_FIT = 30, 140
# Results further behind the front than this, in its extents, are kept only if there are no others.
_NEAR_FRONT = 0.2
# A standard deviation of a condition counts like this share of a variable's range.
_CONDITION_SCALE = 0.2
# Blurs the choice of similar environments, so that the model sees how results vary between them.
_BLUR = 1.5
_STARTS, _STEPS, _REACH = 12, 6, 0.08
# Given this much slack in all other objectives, the best point in one moves on towards that end of the front.
_END_SLACKS = (0.1, 0.3, 1.0)
_POLISH_STEPS, _POLISH_REACH = 4, 0.05
# The population is thinned from this many times as many points.
_DENSITY = 3
_LARGEST_CONDITION = 1e100


class Rehearsal(Stateful):
    """Regresses objectives and constraints on the variables and the conditions: the context, or the clock."""

    saved = ("_results", "_conditions", "_surrogate")

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        width = max(setup.context_size, 1)
        self._capacity = min(max(_CELLS_KEPT // (setup.space.size + width), 300), 15 * setup.population + 100)
        self._results = setup.no_points()
        self._conditions = np.empty((0, width))
        prior = Smoothness(noise=1e-8, length=5.0, floor=1.0)
        self._surrogate = Surrogate(setup, setup.space.size + width, prior)

    def learn(self, results: Points, lesson: Lesson) -> None:
        order = self._setup.rng.permutation(len(results))
        if len(front := lesson.front) > 1:
            frame = find_front(front.objectives, results.objectives)[1]
            lag = -lead_over(frame.columns(results.objectives), frame.columns(front.objectives))
            order = order[np.argsort(lag[order] > _NEAR_FRONT, kind="stable")]
        results = results[order[: _ROWS_PER_ENVIRONMENT * (1 if len(self._results) else 3)]]
        self._results = Points.join([self._results, results])[-self._capacity :]
        repeated = np.tile(_conditions_of(lesson.environment), (len(results), 1))
        self._conditions = np.concatenate([self._conditions, repeated])[-self._capacity :]

    def forecast(self, start: Matrix, environment: Environment, in_full: bool) -> Matrix | None:
        """The model's Pareto set near `start`, in slot order. None until the conditions have varied.

        Unless `in_full`, a few solved points stand for all slots. That is enough for probes, and far cheaper.
        """
        if not len(self._conditions) or (self._conditions == self._conditions[0]).all():
            return None
        setup, fit = self._setup, self._fit(environment, start, _BLUR)
        elite = self._solve(fit, start[: _STARTS * 2 ** min(setup.objectives - 1, 3)])
        points = elite.points[: elite.leading]
        if in_full:
            between = Moves(elite, setup.rng).fill(min(_DENSITY * len(start), len(start) + 300)).x
            points = Points.join([elite.points, self._imagine(fit, between)]).best_available()
            points = points[thin(points.objectives, len(start))]
        return points.x[match_to_directions(points.objectives, setup.directions)]

    def polished(self, start: Matrix, environment: Environment) -> Matrix:
        """Each row a few steps nearer the front of an environment that has been learnt."""
        setup, fit, x = self._setup, self._fit(environment, start, 0.0), self._now(start)
        aims, reach = fit.outcome(x)[0], np.full(len(x), _POLISH_REACH * np.sqrt(setup.space.size))
        span = np.ptp(aims, axis=0) + 1e-9 * fit.unit[: setup.objectives]
        return descend(fit, x, aims, span, reach, setup, _POLISH_STEPS)[:, : setup.space.size]

    def _fit(self, environment: Environment, start: Matrix, blur: float) -> Fit:
        """Its inputs are the variables, and then how far the conditions lie from the environment's."""
        spread = self._conditions.T.copy().std(axis=1)  # faster than along columns
        offsets = (self._conditions - _conditions_of(environment)) / np.where(spread > 0, spread, np.inf)
        offsets = (_CONDITION_SCALE * offsets).clip(-10, 10)
        size, surrogate = self._setup.space.size, self._surrogate
        stretch = surrogate.metric.stretch(surrogate.prior.floor).among(slice(size, None))
        distance = np.einsum("ij,ij->i", offsets, stretch.of(offsets))
        distance *= np.exp(blur * self._setup.rng.standard_normal(len(offsets)))
        rows = np.sort(distance.argsort()[:_ROWS_PER_FIT])
        known = self._results[rows]
        return self._surrogate.fit(
            np.column_stack([known.x, offsets[rows]]),
            known.objectives,
            known.constraints,
            self._now(start[:10]),
        )

    def _solve(self, fit: Fit, start: Matrix) -> Elite:
        """Moves each point straight towards the front, and copies of the outermost to its ends."""
        setup, m = self._setup, self._setup.objectives
        x = self._now(setup.space.repair(start))
        aims = fit.outcome(x)[0]
        span, ends = find_front(aims)[1].span.clip(min=0.5 * np.ptp(aims, axis=0)), aims.argmin(axis=0)
        slack = np.concatenate([share * (1 - np.eye(m)) * span for share in _END_SLACKS])
        ends = np.tile(ends, len(_END_SLACKS))
        x, aims = np.concatenate([x, x[ends]]), np.concatenate([aims, aims[ends] + slack])
        reach = np.full(len(x), _REACH * np.sqrt(setup.space.size))
        found = self._imagine(fit, descend(fit, x, aims, span, reach, setup, _STEPS))
        return Elite.of(found, 2 * len(start), np.zeros(m))

    def _now(self, x: Matrix) -> Matrix:
        return np.column_stack([x, np.zeros((len(x), self._conditions.shape[1]))])

    def _imagine(self, fit: Fit, x: Matrix) -> Points:
        """What the model expects of the points."""
        setup, size = self._setup, self._setup.space.size
        x = make_feasible(fit, self._now(setup.space.repair(x[:, :size])), setup)
        objectives, violation = fit.outcome(x)
        return Points.evaluated(Candidates.of(x[:, :size]), objectives, np.empty((len(x), 0)), violation)


def _conditions_of(environment: Environment) -> Vector:
    conditions = environment.context if len(environment.context) else np.array([environment.clock])
    return conditions.clip(-_LARGEST_CONDITION, _LARGEST_CONDITION)
