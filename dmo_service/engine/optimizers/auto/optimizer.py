"""Keeps an elite, and shares each batch among several moves by what they have lately gained."""

from enum import IntEnum

import numpy as np

from dmo_client.auto import Auto
from dmo_service.engine.arrays import Vector
from dmo_service.engine.environment import Environment
from dmo_service.engine.optimizers.auto.credit import Credit
from dmo_service.engine.optimizers.auto.elite import Elite
from dmo_service.engine.optimizers.auto.guide import Guide
from dmo_service.engine.optimizers.auto.moves import Moves
from dmo_service.engine.optimizers.auto.strides import Strides
from dmo_service.engine.optimizers.base import Optimizer
from dmo_service.engine.points import FROM_OPTIMIZER, Candidates, Points
from dmo_service.engine.setup import Setup
from dmo_service.engine.thinning import spread_evenly

Move = IntEnum("Move", "DESCEND STRETCH FILL SMOOTH EXTEND DIFFER PROBE JUMP PURSUE SHARE STEP", start=0)

_LEAST_SHARES = {
    Move.DESCEND: 0.05,
    Move.STRETCH: 0.02,
    Move.FILL: 0.05,
    Move.SMOOTH: 0.04,
    Move.EXTEND: 0.03,
    Move.DIFFER: 0.02,
    Move.PROBE: 0.04,
    Move.JUMP: 0.04,
    Move.PURSUE: 0.02,
    Move.SHARE: 0.02,
    Move.STEP: 0.06,
}
_SMALLEST_ELITE, _LARGEST_ELITE = 20, 200
_PARENTS_KEPT = 400
# A front that has shrunk to a few points must not shrink the units with it. So the frame keeps this much of
# its span at a change, and this much again in each round.
_SPAN_AT_CHANGE, _SPAN_PER_ROUND = 0.7, 0.9


class AutoOptimizer(Optimizer[Auto]):
    """Works in rounds of at least a fifth of a population, so that small batches cost no more than large."""

    options_type = Auto
    saved = (
        *("_credit", "_strides", "_guide", "_elite", "_least_span"),
        *("_fresh", "_queue", "_parents", "_issued"),
    )

    def __init__(self, setup: Setup, options: Auto) -> None:
        super().__init__(setup, options)
        self._size = min(max(setup.population, _SMALLEST_ELITE), _LARGEST_ELITE)
        self._round = max(setup.population // 5, 5)
        self._credit = Credit(np.array([_LEAST_SHARES[move] for move in Move]))
        self._strides, self._guide = Strides(setup.space.size), Guide(setup)
        self._elite: Elite | None = None
        self._least_span: Vector | None = None
        self._fresh = setup.no_points()  # results that the elite has not seen yet
        self._queue = Candidates.of(self._fresh.x)  # planned, and not yet asked for
        self._parents = self._fresh  # of the latest children, whose slots count up to `_issued`
        self._issued = 0

    def start(self, environment: Environment, predicted: Candidates) -> None:
        if self._elite:
            self._least_span = _SPAN_AT_CHANGE * self._elite.frame.span
        self._elite, self._queue = None, self._queue[:0]
        self._fresh = self._parents = self.setup.no_points()
        self._strides.start()
        self._guide.start()

    def tell(self, points: Points) -> None:
        self._fresh = Points.join([self._fresh, points]) if len(self._fresh) else points
        if len(self._fresh) >= self._round:
            self._digest()

    def ask(self, count: int) -> Candidates:
        if len(self._queue) < count:
            self._queue = self._plan(self._digest(), max(count, self._round))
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
        least = 0.3 * np.ptp(points.objectives, axis=0) if self._least_span is None else self._least_span
        return Elite.of(points, self._size, least)

    def _digest(self) -> Elite:
        fresh, before, elite = self._fresh, self._elite, self._with_fresh()
        if len(fresh):
            born = fresh.slot - (self._issued - len(self._parents))
            is_own = (fresh.origin == FROM_OPTIMIZER) & (born >= 0)
            descent_gains = np.empty(0)
            if before and is_own.any():
                children = fresh[is_own]
                gains = self._judge(children, self._parents[born[is_own]], before)
                descent_gains = gains[children.tag == Move.DESCEND]
            self._guide.learn(fresh, descent_gains)
            span = elite.frame.span if self._least_span is None else self._least_span
            self._least_span = _SPAN_PER_ROUND * span
            self._elite, self._fresh, self._queue = elite, fresh[:0], self._queue[:0]
        return elite

    def _judge(self, children: Points, parents: Points, before: Elite) -> Vector:
        """Each child's gain: what it adds to the front, or half of what it won over its parent."""
        change = before.frame.scaled(children.objectives) - before.frame.scaled(parents.objectives)
        rises = change.mean(axis=1)
        if before.is_feasible:
            is_feasible = children.violation == 0
            won = np.maximum(-rises - 2 * np.maximum(change.max(axis=1), 0), 0)
            won *= is_feasible & (parents.violation == 0)
            gains = np.maximum(0.5 * won, before.advantage(children.objectives) * is_feasible).clip(0, 1)
        else:
            won = gains = 1 - np.minimum(children.violation, parents.violation) / parents.violation
        self._credit.reward(children.tag, gains)
        self._strides.learn(parents, children.x, rises, won, children.tag == Move.STEP)
        return gains

    def _plan(self, elite: Elite, count: int) -> Candidates:
        space, rng, strides = self.setup.space, self.setup.rng, self._strides
        moves, quotas = Moves(elite, rng), self._credit.quotas(count, rng)
        broods = [
            moves.smooth(quotas[Move.DESCEND]),
            moves.extend(quotas[Move.STRETCH]),
            moves.fill(quotas[Move.FILL]),
            moves.smooth(quotas[Move.SMOOTH]),
            moves.extend(quotas[Move.EXTEND]),
            moves.differ(quotas[Move.DIFFER]),
            strides.probe(moves, quotas[Move.PROBE]),
            moves.jump(quotas[Move.JUMP], space),
            strides.pursue(moves, quotas[Move.PURSUE]),
            strides.share(moves, quotas[Move.SHARE]),
        ]
        broods.append(strides.step(moves, count - sum(len(brood.x) for brood in broods)))
        x = space.repair(np.concatenate([brood.x for brood in broods]))
        aims = np.concatenate([brood.aims for brood in broods[:2] if brood.aims is not None])
        if len(aims):
            x = self._guide.improved(moves, x, aims)
        order = rng.permutation(count)  # so that any prefix holds every move, from all over the front
        parents = np.concatenate([brood.parents for brood in broods])[order]
        tags = np.repeat(np.arange(len(Move)), [len(brood.x) for brood in broods])[order]
        self._parents = Points.join([self._parents[-_PARENTS_KEPT:], elite.points[parents]])
        self._issued += count
        return Candidates.of(x[order], np.arange(self._issued - count, self._issued), tags)
