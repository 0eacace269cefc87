"""Making a round's children with several moves, and learning from their results which moves pay."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from dmo_service.engine.arrays import Matrix
from dmo_service.engine.optimizers.auto.credit import Credit
from dmo_service.engine.optimizers.auto.elite import Elite
from dmo_service.engine.optimizers.auto.guide import Guide
from dmo_service.engine.optimizers.auto.moves import Brood, Moves
from dmo_service.engine.optimizers.auto.strides import Strides
from dmo_service.engine.optimizers.auto.subspace import Subspace
from dmo_service.engine.optimizers.auto.sweep import Sweep
from dmo_service.engine.points import FROM_OPTIMIZER, NO_SLOT, Candidates, Points
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful


class Move(IntEnum):
    DESCEND = 0
    FILL = 1
    SMOOTH = 2
    EXTEND = 3
    DIFFER = 4
    JUMP = 5
    ROAM = 6
    PROBE = 7
    PURSUE = 8
    SHARE = 9
    STEP = 10


_LEAST_SHARES = {
    Move.DESCEND: 0.07,
    Move.FILL: 0.05,
    Move.SMOOTH: 0.04,
    Move.EXTEND: 0.03,
    Move.DIFFER: 0.02,
    Move.JUMP: 0.04,
    Move.ROAM: 0.04,
    Move.PROBE: 0.04,
    Move.PURSUE: 0.02,
    Move.SHARE: 0.02,
    Move.STEP: 0.06,
}
_LEAST_RAW_AND_CLEANED = (0.15, 0.1)
_LEAST_RAW_AND_MENDED = (0.05, 0.1)
_SMALLEST_BROOD = 0.1  # of a round
_SWEPT = 0.8  # of a round, at most
# More jumps where constraints bind. They pay too seldom for credit to notice, but then open a new branch.
_BORDER_JUMPS = 0.12
# One child that narrows a wide gap shows that there is more to gain, however little the others did.
_BEST_GAIN_WEIGHT = 0.15
_EARLY_PLANS = 2
_PARENTS_KEPT = 400


class Planner(Stateful):
    """A child's tag holds its move, and whether it was cleaned and mended. Its slot leads to its parent."""

    saved = (
        *("_early", "_late", "_cleaning", "_mending", "_strides", "_guide", "_subspace", "_sweep"),
        *("_parents", "_issued", "_plans"),
    )

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        least = np.array([_LEAST_SHARES[move] for move in Move])
        self._early, self._late = Credit(least, favourite=Move.DESCEND), Credit(least)
        self._cleaning = Credit(np.array(_LEAST_RAW_AND_CLEANED))
        self._mending = Credit(np.array(_LEAST_RAW_AND_MENDED), favourite=1)
        self._strides, self._guide = Strides(setup.space.size), Guide(setup)
        self._subspace, self._sweep = Subspace(setup.space.size), Sweep(setup.space)
        self._parents, self._issued, self._plans = setup.no_points(), 0, 0

    def start(self) -> None:
        self._parents = self._parents[:0]
        self._plans = 0
        for part in (self._strides, self._guide, self._subspace, self._sweep):
            part.start()

    def learn(self, results: Points, before: Elite | None) -> float:
        """Takes in results that the elite `before` has not seen. Returns a measure of their gains."""
        is_own = results.origin == FROM_OPTIMIZER
        is_swept = is_own & (results.slot == NO_SLOT)
        self._sweep.count(len(results))
        if is_swept.any():
            self._sweep.learn(results[is_swept])
            results, is_own = results[~is_swept], is_own[~is_swept]
        self._guide.remember(results)
        born = results.slot - (self._issued - len(self._parents))
        is_own &= born >= 0
        if not before or not is_own.any():
            return np.inf
        if not is_own.all():
            results, born = results[is_own], born[is_own]
        return self._judge(results, self._parents[born], before)

    def plan(self, elite: Elite, count: int) -> Candidates:
        """In random order, so that any prefix holds every move, from all over the front."""
        moves, rng = Moves(elite, self._setup.rng), self._setup.rng
        self._plans += 1
        self._subspace.learn(moves)
        swept = self._sweep.points(moves, int(_SWEPT * count))
        count -= len(swept)
        broods = self._breed(moves, count)
        x = np.concatenate([brood.x for brood in broods.values()])
        is_cleaned = rng.random(count) < self._cleaning.shares()[1]
        x = np.where(is_cleaned[:, None], self._subspace.cleaned(x), x)
        is_mended = rng.random(count) < self._mending.shares()[1]
        x = self._guide.made_feasible(moves, x, is_mended)
        tags = np.repeat(list(broods), [len(brood.x) for brood in broods.values()]) + len(Move) * (
            is_cleaned + 2 * is_mended
        )
        parents = elite.points[np.concatenate([brood.parents for brood in broods.values()])]
        self._parents = Points.join([self._parents[-_PARENTS_KEPT:], parents])
        self._issued += count
        children = Candidates.of(x, np.arange(self._issued - count, self._issued), tags)
        planned = Candidates.join([children, Candidates.of(swept)]) if len(swept) else children
        return planned[rng.permutation(len(planned))]

    @property
    def _credit(self) -> Credit:
        """What pays just after a change is not what pays once the front is found."""
        return self._early if self._plans <= _EARLY_PLANS else self._late

    def _breed(self, moves: Moves, count: int) -> dict[Move, Brood]:
        strides = self._strides
        makers: dict[Move, Callable[[int], Brood]] = {
            Move.DESCEND: lambda quota: self._guide.descend(moves, quota),
            Move.FILL: moves.fill,
            Move.SMOOTH: moves.smooth,
            Move.EXTEND: moves.extend,
            Move.DIFFER: lambda quota: moves.differ(quota, self._setup.space),
            Move.JUMP: lambda quota: self._guide.offset(moves, moves.jump(quota, self._setup.space)),
            Move.ROAM: lambda quota: self._subspace.roam(moves, quota),
            Move.PROBE: lambda quota: strides.probe(moves, quota),
            Move.PURSUE: lambda quota: strides.pursue(moves, quota),
            Move.SHARE: lambda quota: strides.share(moves, quota),
        }
        extra = (
            int(_BORDER_JUMPS * count)
            if moves.elite.is_feasible and moves.elite.points.violation.any()
            else 0
        )
        quotas = self._credit.quotas(count - extra, _SMALLEST_BROOD * count)
        quotas[Move.JUMP] += extra
        broods = {move: make(quotas[move]) for move, make in makers.items() if quotas[move]}
        # Steps also stand in for moves that had too little to follow up.
        if missing := count - sum(len(brood.x) for brood in broods.values()):
            broods[Move.STEP] = strides.step(moves, missing)
        return broods

    def _judge(self, children: Points, parents: Points, before: Elite) -> float:
        """A child's gain is what it adds to the front, or half of what it won over its parent."""
        change: Matrix = before.frame.columns(children.objectives) - before.frame.columns(parents.objectives)
        rises = change.sum(axis=0) / len(change)
        if before.is_feasible:
            is_feasible = children.violation == 0
            won = np.maximum(-rises - 2 * np.maximum(change.max(axis=0), 0), 0)
            won *= is_feasible & (parents.violation == 0)
            gains = np.minimum(np.maximum(0.5 * won, before.advantage(children.objectives) * is_feasible), 1)
        else:
            won = gains = 1 - np.minimum(children.violation, parents.violation) / parents.violation
        finish, move = np.divmod(children.tag, len(Move))
        self._credit.reward(move, gains)
        self._cleaning.reward(finish % 2, gains)
        self._mending.reward(finish // 2, gains)
        self._guide.learn(gains[move == Move.DESCEND])
        self._strides.learn(parents, children.x, rises, won, (move == Move.STEP) & (finish % 2 == 0))
        return float(max(gains.sum() / len(gains), _BEST_GAIN_WEIGHT * gains.max()))
