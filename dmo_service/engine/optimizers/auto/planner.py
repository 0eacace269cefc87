"""Making a round's children with several moves, and telling the moves how their children did."""

from collections.abc import Callable

import numpy as np

from dmo_service.engine.arrays import Matrix
from dmo_service.engine.fragile import is_minute
from dmo_service.engine.optimizers.auto.elite import Elite
from dmo_service.engine.optimizers.auto.guide import Guide
from dmo_service.engine.optimizers.auto.moves import Brood, Moves
from dmo_service.engine.optimizers.auto.rota import SETS_CHOICES, SETS_MINUTE, Move, Rota
from dmo_service.engine.optimizers.auto.strides import Strides
from dmo_service.engine.optimizers.auto.subspace import Subspace
from dmo_service.engine.optimizers.auto.sweep import Sweep
from dmo_service.engine.points import FROM_OPTIMIZER, NO_SLOT, Candidates, Points
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful

_CLEANED, _MENDED = 0.25, 0.7  # shares of the children
_SWEPT = 0.8  # of a round, at most
# One child that narrows a wide gap shows that there is more to gain, however little the others did.
_BEST_GAIN_WEIGHT = 0.15
_PARENTS_KEPT = 400


class Planner(Stateful):
    """A child's tag holds its move, and whether it was cleaned. Its slot leads to its parent."""

    saved = ("_rota", "_strides", "_guide", "_subspace", "_sweep", "_parents", "_issued")

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._rota, self._strides, self._guide = Rota(setup.space), Strides(setup.space.size), Guide(setup)
        self._subspace, self._sweep = Subspace(setup.space.size), Sweep(setup.space)
        self._parents, self._issued = setup.no_points(), 0

    def start(self) -> None:
        self._parents = self._parents[:0]
        for part in (self._rota, self._strides, self._guide, self._subspace, self._sweep):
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
        """In random order, so that any prefix is a fair sample, from all over the front."""
        space, rng = self._setup.space, self._setup.rng
        moves = Moves(elite, rng)
        self._subspace.learn(moves)
        swept = self._sweep.points(moves, int(_SWEPT * count))
        count -= len(swept)
        broods = self._breed(moves, count)
        rows, bred = map(np.concatenate, zip(*broods.values(), strict=True))
        made_by = np.repeat(list(broods), [len(brood.x) for brood in broods.values()])
        is_cleaned = rng.random(count) < _CLEANED
        x = np.where(is_cleaned[:, None], self._subspace.cleaned(bred), bred)
        parents = elite.points[rows]
        for is_fragile, setters in ((is_minute(moves.x)[rows], SETS_MINUTE), (space.is_choice, SETS_CHOICES)):
            if is_fragile.any():
                np.copyto(x, np.where(setters[made_by, None], bred, parents.x), where=is_fragile)
        x = self._guide.made_feasible(moves, x, rng.random(count) < _MENDED)
        tags = made_by + len(Move) * is_cleaned
        self._parents = Points.join([self._parents[-_PARENTS_KEPT:], parents])
        self._issued += count
        children = Candidates.of(x, np.arange(self._issued - count, self._issued), tags)
        planned = Candidates.join([children, Candidates.of(swept)]) if len(swept) else children
        return planned[rng.permutation(len(planned))]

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
        is_on_border = moves.elite.is_feasible and bool(moves.elite.points.violation.any())
        quotas = self._rota.quotas(count, is_on_border)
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
        was_cleaned, move = np.divmod(children.tag, len(Move))
        self._guide.learn(gains[move == Move.DESCEND])
        self._strides.learn(parents, children.x, rises, won, (move == Move.STEP) & (was_cleaned == 0))
        return float(max(gains.sum() / len(gains), _BEST_GAIN_WEIGHT * gains.max()))
