"""Improving new points on a model of the latest results, before they cost an evaluation."""

import math

import numpy as np

from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.optimizers.auto.moves import Moves
from dmo_service.engine.points import Points
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful
from dmo_service.engine.surrogate.descent import descend, make_feasible
from dmo_service.engine.surrogate.model import Smoothness
from dmo_service.engine.surrogate.surrogate import Fit, Surrogate

# A fit costs the cube of its rows: so many of the latest results, and so many older members of the elite.
_RECENT, _OLDER = 170, 50
_STEPS = 3
# In diagonals of the cube, but for the least.
_FIRST_REACH, _LEAST_REACH, _MOST_REACH = 0.03, 0.005, 0.1


class Guide(Stateful):
    """Trusts the model within a reach that grows while over half of the descents pay."""

    saved = ("_surrogate", "_recent", "_reach")

    def __init__(self, setup: Setup) -> None:
        self._setup, self._diagonal = setup, math.sqrt(setup.space.size)
        self._surrogate = Surrogate(setup, setup.space.size, Smoothness(noise=1e-6, length=2.0, floor=0.01))
        self.start()

    def start(self) -> None:
        self._recent = self._setup.no_points()
        self._reach = _FIRST_REACH * self._diagonal

    def learn(self, results: Points, descent_gains: Vector) -> None:
        self._recent = Points.join([self._recent, results])[-_RECENT:]
        if len(descent_gains):
            self._reach *= math.exp(2 * np.mean(descent_gains > 0) - 1)
            self._reach = min(max(self._reach, _LEAST_REACH), _MOST_REACH * self._diagonal)

    def improved(self, moves: Moves, x: Matrix, aims: Matrix) -> Matrix:
        """The first rows, one for each aim, go downhill. All are then moved to meet the constraints."""
        setup, fit, led = self._setup, self._fit(moves), len(aims)
        self._surrogate.metric.learn(
            fit.model.linearise(moves.x[moves.parents(10)])[1].reshape(-1, x.shape[1])
        )
        reach = self._reach * np.exp(0.5 * setup.rng.standard_normal(led))
        lower = descend(fit, x[:led], aims, moves.elite.frame.span, reach, setup, _STEPS)
        return make_feasible(fit, np.concatenate([lower, x[led:]]), setup)

    def _fit(self, moves: Moves) -> Fit:
        best = moves.elite.points[np.unique(moves.parents(_OLDER))]
        is_older = ~(best.objectives[:, :1] == self._recent.objectives[:, 0]).any(axis=1)
        known = Points.join([best[is_older], self._recent])
        lag = moves.elite.lag_of(known.objectives)
        lag /= 1 + np.sort(lag)[len(lag) // 2]
        return self._surrogate.fit(known.x, known.objectives, known.constraints, lag)
