"""Solving the new environment on a model of past ones, before anything is evaluated in it."""

import numpy as np

from dmo_service.engine.advantage import lead_over
from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.directions import match_to_directions
from dmo_service.engine.frame import find_front
from dmo_service.engine.optimizers.auto.elite import Elite
from dmo_service.engine.optimizers.auto.moves import Moves
from dmo_service.engine.points import Candidates, Points
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful
from dmo_service.engine.surrogate.descent import descend, make_feasible
from dmo_service.engine.surrogate.model import Smoothness
from dmo_service.engine.surrogate.surrogate import Fit, Surrogate
from dmo_service.engine.thinning import thin

_CELLS_KEPT = 30_000
_ROWS_PER_ENVIRONMENT, _ROWS_PER_FIT = 25, 240
# Results further behind the front than this, in its extents, are kept only if there are no others.
_NEAR_FRONT = 0.2
# A standard deviation of a condition counts like this share of a variable's range.
_CONDITION_SCALE = 0.2
# Blurs the choice of similar environments, so that the model sees how results vary between them.
_BLUR = 1.5
_ROUNDS, _STEPS, _REACH = 2, 6, 0.06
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

    def learn(self, results: Points, front: Points, conditions: Vector) -> None:
        order = self._setup.rng.permutation(len(results))
        if len(front) > 1:
            frame = find_front(front.objectives, results.objectives)[1]
            lag = -lead_over(frame.columns(results.objectives), frame.columns(front.objectives))
            order = order[np.argsort(lag[order] > _NEAR_FRONT, kind="stable")]
        results = results[order[: _ROWS_PER_ENVIRONMENT * (1 if len(self._results) else 3)]]
        self._results = Points.join([self._results, results])[-self._capacity :]
        repeated = np.tile(conditions.clip(-_LARGEST_CONDITION, _LARGEST_CONDITION), (len(results), 1))
        self._conditions = np.concatenate([self._conditions, repeated])[-self._capacity :]

    def forecast(self, start: Matrix, conditions: Vector) -> Matrix | None:
        """The model's Pareto set near `start`, in slot order. None until the conditions have varied."""
        if not len(self._conditions) or (self._conditions == self._conditions[0]).all():
            return None
        setup, fit = self._setup, self._fit(conditions.clip(-_LARGEST_CONDITION, _LARGEST_CONDITION))
        gradients = fit.model.linearise(self._now(start[:15]))[1]
        self._surrogate.metric.learn(gradients.reshape(-1, gradients.shape[2]))
        elite = self._solve(fit, start[: 20 * min(setup.objectives, 4)])
        between = Moves(elite, setup.rng).fill(min(3 * len(start), len(start) + 300)).x
        points = Points.join([elite.points, self._imagine(fit, between)]).best_available()
        points = points[thin(points.objectives, len(start))]
        return points.x[match_to_directions(points.objectives, setup.directions)]

    def _fit(self, conditions: Vector) -> Fit:
        """Its inputs are the variables, and then how far the conditions lie from these."""
        spread = self._conditions.std(axis=0)
        offsets = (self._conditions - conditions) / np.where(spread > 0, spread, np.inf)
        offsets = (_CONDITION_SCALE * offsets).clip(-10, 10)
        apart = np.column_stack([np.zeros_like(self._results.x), offsets])
        distance = np.einsum(
            "ij,ij->i", apart, self._surrogate.metric.apply(apart, self._surrogate.prior.floor)
        )
        distance *= np.exp(_BLUR * self._setup.rng.standard_normal(len(apart)))
        rows = np.sort(np.argsort(distance, kind="stable")[:_ROWS_PER_FIT])
        known = self._results[rows]
        return self._surrogate.fit(
            np.column_stack([known.x, offsets[rows]]), known.objectives, known.constraints
        )

    def _solve(self, fit: Fit, start: Matrix) -> Elite:
        setup, m = self._setup, self._setup.objectives
        points = self._imagine(fit, start)
        elite = Elite.of(points, len(start), 0.5 * np.ptp(points.objectives, axis=0))
        x, aims = points.x, points.objectives
        for turn in range(_ROUNDS):
            if turn:
                x = np.concatenate(
                    [elite.points.x[: elite.leading], Moves(elite, setup.rng).fill(len(start) // 2).x]
                )
                aims = fit.outcome(self._now(x))[0]
            # With slack in all other objectives, the best point in one goes on to that end of the front.
            ends = elite.points[elite.points.objectives.argmin(axis=0)]
            x = self._now(setup.space.repair(np.concatenate([x, ends.x])))
            aims = np.concatenate([aims, ends.objectives + (1 - np.eye(m)) * elite.frame.span])
            reach = np.full(len(x), _REACH * np.sqrt(setup.space.size))
            found = self._imagine(fit, descend(fit, x, aims, elite.frame.span, reach, setup, _STEPS))
            elite = Elite.of(found, 2 * len(start), np.zeros(m))
        return elite

    def _now(self, x: Matrix) -> Matrix:
        return np.column_stack([x, np.zeros((len(x), self._conditions.shape[1]))])

    def _imagine(self, fit: Fit, x: Matrix) -> Points:
        """What the model expects of the points."""
        setup, size = self._setup, self._setup.space.size
        x = make_feasible(fit, self._now(setup.space.repair(x[:, :size])), setup)
        objectives, violation = fit.outcome(x)
        return Points.evaluated(Candidates.of(x[:, :size]), objectives, np.empty((len(x), 0)), violation)
