"""Steps along the directions that have lately paid, and line searches that follow them up."""

import math

import numpy as np

from dmo_service.engine.arrays import Mask, Matrix, Vector
from dmo_service.engine.optimizers.auto.moves import Brood, Moves
from dmo_service.engine.points import Points
from dmo_service.engine.state import Stateful

_WINS_PER_ROUND, _BANK = 12, 60
_LEAST_LENGTH = 0.002
_LENGTH_SCATTER = 0.5
_FARTHEST_PURSUIT = 1.5
_FAR_SHARE = 0.2


class Strides(Stateful):
    """The bank of directions carries over from one environment to the next, and so does the first length."""

    saved = ("_bank", "_length", "_first_length", "_rounds", "_gain", "_leads", "_wins")

    def __init__(self, size: int) -> None:
        self._bank = np.empty((0, size))  # unit vectors, newest first
        self._first_length = 0.1 * math.sqrt(size)
        self._gain = 1.0
        self.start()

    def start(self) -> None:
        self._length, self._rounds = self._first_length, 0
        # Both start with the objectives of the parents, which say where on the front a step was taken.
        self._leads: list[Matrix] = []  # and then the lowest point expected along each blind step
        self._wins: list[Matrix] = []  # and then the steps that paid most, and where they ended

    def learn(self, parents: Points, x: Matrix, rises: Vector, gains: Vector, is_blind: Mask) -> None:
        """`rises` is the change in the mean objective from each parent to its child at `x`."""
        steps = x - parents.x
        lengths = np.sqrt(np.einsum("ij,ij->i", steps, steps)) + 1e-12
        won = np.argsort(-gains)[: min(np.count_nonzero(gains), _WINS_PER_ROUND)]
        self._wins, self._leads = [], []
        if len(won):
            self._bank = np.concatenate([steps[won] / lengths[won, None], self._bank])[:_BANK]
            self._gain = gains[won].mean()
            self._wins = [parents.objectives[won], steps[won], x[won]]
            self._length *= (0.8 * np.exp(np.log(lengths[won]).mean()) / self._length) ** 0.6
        else:
            self._length *= 0.7
        self._length = max(self._length, _LEAST_LENGTH)
        self._rounds += 1
        if self._rounds == 2:
            self._first_length = math.sqrt(1.3 * self._first_length * self._length)
        if np.count_nonzero(is_blind) > 2:
            self._find_leads(parents[is_blind], steps[is_blind], rises[is_blind], lengths[is_blind] ** 2)

    def _find_leads(self, parents: Points, steps: Matrix, rises: Vector, squares: Vector) -> None:
        """Slopes cancel over blind steps, which leaves the curvature. With it, two points give a parabola."""
        curvatures, middle = rises / squares, len(rises) // 2
        bend = squares * max(np.sort(curvatures)[middle], 0.3 * np.sort(np.abs(curvatures))[middle], 1e-12)
        lowest = (0.5 - 0.5 * rises / bend).clip(-_FARTHEST_PURSUIT, 1 + _FARTHEST_PURSUIT)
        order = np.argsort(-bend * (lowest - (rises < 0)) ** 2)
        self._leads = [parents.objectives[order], (parents.x + lowest[:, None] * steps)[order]]

    def step(self, moves: Moves, count: int) -> Brood:
        """Mixtures of the bank's directions. Every second one leans towards their principal axes."""
        bank = self._bank
        if len(bank) < 4:
            return self.probe(moves, count)
        steps = moves.rng.standard_normal((count, len(bank))) @ bank
        steps[::2] = steps[::2] @ bank.T @ bank
        return self._taken(moves, steps)

    def probe(self, moves: Moves, count: int) -> Brood:
        """Random directions. Every second one favours the variables that the bank uses."""
        steps = moves.rng.standard_normal((count, self._bank.shape[1]))
        steps[::2] *= np.sqrt(np.square(self._bank).sum(axis=0)) + 1e-9
        return self._taken(moves, steps)

    def _taken(self, moves: Moves, steps: Matrix) -> Brood:
        rows = moves.parents(len(steps))
        lengths = self._length * np.exp(_LENGTH_SCATTER * moves.rng.standard_normal(len(rows)))
        lengths *= np.sqrt(1 + np.minimum(moves.elite.lag[rows], 8 * self._gain) / self._gain)
        lengths /= np.sqrt(np.einsum("ij,ij->i", steps, steps) + 1e-300)
        return Brood(rows, moves.x[rows] + steps * lengths[:, None])

    def pursue(self, moves: Moves, count: int) -> Brood:
        """Up to `count` of the most promising line searches."""
        if not self._leads:
            return Brood(moves.parents(0), moves.x[:0])
        objectives, x = self._leads
        return Brood(moves.elite.closest(objectives[:count]), x[:count])

    def share(self, moves: Moves, count: int) -> Brood:
        """A step that paid, taken by another member too. If it changed one variable, that takes its value."""
        if not self._wins:
            return Brood(moves.parents(0), moves.x[:0])
        objectives, steps, ends = self._wins
        which = (len(steps) * moves.rng.random(count) ** 2).astype(np.int64)
        rows = moves.neighbours(moves.elite.closest(objectives)[which], 8)
        rows = np.where(moves.rng.random(count) < _FAR_SHARE, moves.parents(count), rows)
        is_moved = np.abs(steps) > 1e-12
        is_copied = is_moved & (is_moved.sum(axis=1, keepdims=True) == 1)
        return Brood(rows, np.where(is_copied[which], ends[which], moves.x[rows] + steps[which]))
