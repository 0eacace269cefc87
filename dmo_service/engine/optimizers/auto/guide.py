"""Improving new points on a model of the latest results, before they cost an evaluation."""

import math

import numpy as np

from dmo_service.engine.arrays import Mask, Matrix, Vector
from dmo_service.engine.optimizers.auto.moves import Brood, Moves
from dmo_service.engine.points import Points
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful
from dmo_service.engine.surrogate.descent import descend, keep_on_border, make_feasible
from dmo_service.engine.surrogate.model import Smoothness
from dmo_service.engine.surrogate.surrogate import Fit, Surrogate

# A fit costs the cube of its rows: so many of the latest results, and so many older members of the elite.
_RECENT, _OLDER = 170, 50
_STEPS = 3
# In diagonals of the cube, but for the least.
_FIRST_REACH, _LEAST_REACH, _MOST_REACH = 0.04, 0.005, 0.1
# This share of the descents starts beyond an end or an edge of the front.
_STRETCHED = 0.3
# And this share of all points tries to meet the constraints with a single variable.
_SPARSE_REPAIRS = 0.5


class Guide(Stateful):
    """Trusts the model within a reach that grows while over half of the descents pay."""

    saved = ("_surrogate", "_recent", "_reach")

    def __init__(self, setup: Setup) -> None:
        self._setup, self._diagonal = setup, math.sqrt(setup.space.size)
        self._surrogate = Surrogate(setup, setup.space.size, Smoothness(noise=1e-6, length=2.0, floor=0.01))
        self._fit: Fit | None = None  # lasts for one plan
        self.start()

    def start(self) -> None:
        self._recent = self._setup.no_points()
        self._reach = _FIRST_REACH * self._diagonal

    def remember(self, results: Points) -> None:
        self._recent = Points.join([self._recent, results])[-_RECENT:]

    def learn(self, descent_gains: Vector) -> None:
        if len(descent_gains):
            self._reach *= math.exp(2 * np.count_nonzero(descent_gains) / len(descent_gains) - 1)
            self._reach = min(max(self._reach, _LEAST_REACH), _MOST_REACH * self._diagonal)

    def descend(self, moves: Moves, count: int) -> Brood:
        setup, span, stretched = self._setup, moves.elite.frame.span, round(_STRETCHED * count)
        self._fit = fit = self._fitted(moves)
        parents, x, aims = moves.on_planes(count - stretched, stretched)
        reach = self._reach * np.exp(0.5 * setup.rng.standard_normal(count))
        return Brood(parents, descend(fit, setup.space.repair(x), aims, span, reach, setup, _STEPS))

    def offset(self, moves: Moves, jumps: Brood) -> Brood:
        """Under a binding constraint one variable cannot change alone, so a second makes up for it."""
        if not self._recent.violation.any():
            return jumps
        setup, parents = self._setup, moves.x[jumps.parents]
        self._fit = self._fit or self._fitted(moves)
        is_free = (jumps.x == parents) & (parents > setup.space.low) & (parents < setup.space.high)
        movers = (setup.rng.random(parents.shape) * is_free).argmax(axis=1)[:, None] == np.arange(
            setup.space.size
        )
        return Brood(jumps.parents, keep_on_border(self._fit, jumps.x, parents, setup, movers))

    def made_feasible(self, moves: Moves, x: Matrix, rows: Mask) -> Matrix:
        """The last step of every plan, in place. It is free unless constraints have lately been broken."""
        fit, self._fit = self._fit, None
        if not (rows.any() and self._recent.violation.any()):
            return x
        setup, some = self._setup, self._setup.space.repair(x[rows])
        movers = setup.rng.integers(x.shape[1], size=(len(some), 1)) == np.arange(x.shape[1])
        movers |= setup.rng.random((len(some), 1)) > _SPARSE_REPAIRS
        x[rows] = make_feasible(fit or self._fitted(moves), some, setup, movers)
        return x

    def _fitted(self, moves: Moves) -> Fit:
        best = moves.elite.points[np.unique(moves.parents(_OLDER))]
        is_older = ~(best.objectives[:, :1] == self._recent.objectives[:, 0]).any(axis=1)
        known = Points.join([best[is_older], self._recent])
        lag = moves.elite.lag_of(known.objectives)
        lag /= 1 + np.sort(lag)[len(lag) // 2]
        return self._surrogate.fit(known.x, known.objectives, known.constraints, best.x[2::5], lag)
