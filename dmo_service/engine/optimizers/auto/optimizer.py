"""Keeps an elite, and improves it in rounds: take in the results, then plan the next points."""

import numpy as np

from dmo_client.methods import Auto
from dmo_service.engine.arrays import Vector
from dmo_service.engine.environment import Environment
from dmo_service.engine.optimizers.auto.elite import Elite
from dmo_service.engine.optimizers.auto.planner import Planner
from dmo_service.engine.optimizers.base import Optimizer
from dmo_service.engine.points import Candidates, Points
from dmo_service.engine.setup import Setup
from dmo_service.engine.thinning import spread_evenly

_SMALLEST_ELITE, _LARGEST_ELITE = 20, 200
# A front that has shrunk to a few points must not shrink the units with it. So the frame keeps this much of
# its span at a change, and this much again in each round.
_SPAN_AT_CHANGE, _SPAN_PER_ROUND = 0.7, 0.9
# At first the units are those of random points, which may be far too large.
_FIRST_SPAN_PER_ROUND = 0.8
# The front has settled when a round advances it, and its children gain, less than this many niches.
_SETTLED_ADVANCE, _SETTLED_GAIN = 0.01, 0.2
# In populations. A surface goes on gaining from a fresh plan for longer than a curve does.
_LONGEST_CURVE_ROUND, _LONGEST_SURFACE_ROUND = 4, 2


class AutoOptimizer(Optimizer[Auto]):
    """A round is a batch, or more when batches are small or the front has settled: planning costs time."""

    options_type = Auto
    saved = ("_planner", "_elite", "_least_span", "_decay", "_fresh", "_queue", "_round")

    def __init__(self, setup: Setup, options: Auto) -> None:
        super().__init__(setup, options)
        self._size = min(max(setup.population, _SMALLEST_ELITE), _LARGEST_ELITE)
        self._round = self._shortest_round = max(self._size // 5, 5)
        longest = _LONGEST_CURVE_ROUND if setup.objectives < 3 else _LONGEST_SURFACE_ROUND
        self._longest_round = longest * setup.population
        self._planner = Planner(setup)
        self._elite: Elite | None = None
        self._least_span: Vector | None = None
        self._decay = _FIRST_SPAN_PER_ROUND
        self._fresh = setup.no_points()  # results that the elite has not seen yet
        self._queue = Candidates.of(self._fresh.x)  # planned, and not yet asked for

    def start(self, environment: Environment, predicted: Candidates) -> None:
        if self._elite:
            self._least_span, self._decay = _SPAN_AT_CHANGE * self._elite.frame.span, _SPAN_PER_ROUND
        self._elite, self._round = None, self._shortest_round
        self._fresh, self._queue = self._fresh[:0], self._queue[:0]
        self._planner.start()

    def tell(self, points: Points) -> None:
        self._fresh = Points.join([self._fresh, points]) if len(self._fresh) else points
        if len(self._fresh) >= self._round:
            self._digest()

    def ask(self, count: int) -> Candidates:
        if len(self._queue) < count:
            self._queue = self._planner.plan(self._digest(), count * -(-self._round // count))
        asked, self._queue = self._queue[:count], self._queue[count:]
        return asked

    def population(self) -> Points:
        size, elite = self.setup.population, self._with_fresh()
        if not elite.is_feasible:
            return elite.points[:size]
        if elite.standing <= size:
            return elite.points[: max(elite.standing, 2)][:size]
        scaled = elite.columns.T[: elite.standing]
        return elite.points[spread_evenly(scaled / np.maximum(scaled.max(axis=1, keepdims=True), 1), size)]

    def _with_fresh(self) -> Elite:
        if self._elite and not len(self._fresh):
            return self._elite
        points = Points.join([self._elite.points, self._fresh]) if self._elite else self._fresh
        if (least := self._least_span) is None:
            least = np.ptp(np.quantile(points.objectives, [0.25, 0.75], axis=0), axis=0)
        return Elite.of(points, self._size, least)

    def _digest(self) -> Elite:
        fresh, before, elite = self._fresh, self._elite, self._with_fresh()
        if len(fresh):
            gain = self._planner.learn(fresh, before)
            self._round = self._shortest_round
            if before and _has_settled(before, elite, gain):
                self._round = max(min(2 * len(fresh), self._longest_round), self._round)
            span = (
                elite.frame.span
                if self._least_span is None
                else np.minimum(self._least_span, elite.frame.span)
            )
            self._least_span = self._decay * span
            self._elite, self._fresh, self._queue = elite, fresh[:0], self._queue[:0]
        return elite


def _has_settled(before: Elite, after: Elite, gain: float) -> bool:
    if not before.is_feasible or gain > _SETTLED_GAIN * after.radius:
        return False
    advance = after.lag_of(before.points.objectives[: before.leading]).sum() / before.leading
    return bool(advance < _SETTLED_ADVANCE * after.radius)
