"""Solving the new environment on a model of past ones, before anything is evaluated in it."""

import numpy as np

from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.directions import match_to_directions
from dmo_service.engine.optimizers.auto import moves
from dmo_service.engine.optimizers.auto.elite import Elite
from dmo_service.engine.points import Candidates, Points
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful
from dmo_service.engine.surrogate.descent import descend, make_feasible
from dmo_service.engine.surrogate.surrogate import Fit, Surrogate
from dmo_service.engine.thinning import thin

_CELLS_KEPT = 30_000
_MOST_SEARCHED = 100


class Rehearsal(Stateful):
    """Regresses objectives and constraints on the variables and the conditions: the context, or the clock."""

    saved = ("_results", "_conditions", "_surrogate")

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        width = max(setup.context_size, 1)
        self._capacity = min(max(_CELLS_KEPT // (setup.space.size + width), 300), 15 * setup.population + 100)
        self._results = setup.no_points()
        self._conditions = np.empty((0, width))
        self._surrogate = Surrogate(setup, setup.space.size + width)

    def learn(self, results: Points, conditions: Vector) -> None:
        results = results[self._setup.rng.permutation(len(results))[:40]]
        self._results = Points.join([self._results, results])[-self._capacity :]
        repeated = np.tile(conditions.clip(-1e100, 1e100), (len(results), 1))
        self._conditions = np.concatenate([self._conditions, repeated])[-self._capacity :]

    def forecast(self, start: Matrix, conditions: Vector) -> Matrix | None:
        """The model's Pareto set near `start`, in slot order."""
        setup, rng = self._setup, self._setup.rng
        offsets = self._conditions - conditions.clip(-1e100, 1e100)
        if not len(offsets) or (self._conditions == self._conditions[0]).all():
            return None
        spread = np.sqrt(np.mean((self._conditions - self._conditions.mean(axis=0)) ** 2, axis=0))
        offsets = (0.2 * offsets / np.where(spread > 0, spread, np.inf)).clip(-10, 10)
        metric, size = self._surrogate.metric, setup.space.size
        apart = np.column_stack([np.zeros((len(offsets), size)), offsets])
        distance = np.einsum("ij,ij->i", apart, metric.apply(apart)) * np.exp(
            1.0 * rng.standard_normal(len(apart))
        )
        rows = np.sort(np.argsort(distance, kind="stable")[:240])
        known = self._results[rows]
        fit = self._surrogate.fit(
            np.column_stack([known.x, offsets[rows]]), known.objectives, known.constraints
        )
        metric.learn(fit.model.linearise(self._now(start[:20]))[1].reshape(-1, apart.shape[1]))

        count = min(len(start), _MOST_SEARCHED)
        elite = Elite.of(self._imagine(fit, start[:count]), count, count)
        elite = Elite.of(self._improve(fit, elite.joined, elite), count, count)
        for _ in range(1):
            further = np.concatenate(
                [moves.extend(elite, count // 3 + 1, rng), moves.blend(elite, count // 2, rng)]
            )
            elite = Elite.of(
                Points.join([elite.points, self._improve(fit, further, elite)]), count // 2 + 1, 2 * count
            )
        between = self._imagine(fit, moves.blend(elite, min(4 * len(start), len(start) + 400), rng)[:, :size])
        points = Points.join([elite.points, between]).best_available()
        points = points[thin(points.objectives, len(start))]
        return points.x[match_to_directions(points.objectives, setup.directions)]

    def _now(self, x: Matrix) -> Matrix:
        return np.column_stack([x, np.zeros((len(x), self._conditions.shape[1]))])

    def _improve(self, fit: Fit, starts: Matrix, elite: Elite) -> Points:
        setup, size = self._setup, self._setup.space.size
        reach = np.full(len(starts), 0.02 * np.sqrt(size))
        x = self._now(setup.space.repair(starts[:, :size]))
        return self._imagine(fit, descend(fit, x, starts[:, size:], elite.frame.span, reach, setup, 4))

    def _imagine(self, fit: Fit, x: Matrix) -> Points:
        """What the model expects of the points."""
        setup, size = self._setup, self._setup.space.size
        x = make_feasible(fit, self._now(setup.space.repair(x[:, :size])), setup)
        objectives, violation = fit.outcome(x)
        return Points.evaluated(Candidates.of(x[:, :size]), objectives, np.empty((len(x), 0)), violation)
