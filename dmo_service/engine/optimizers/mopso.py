"""MOPSO (Coello Coello and Lechuga 2002), with the mutation and bounce of their 2004 paper with Pulido."""

import math

import numpy as np

from dmo_client.methods import Mopso
from dmo_service.engine.arrays import Indices, Matrix, Vector
from dmo_service.engine.compiled import INDICES, INT, MATRIX, VECTOR, kernel
from dmo_service.engine.constraints import violation_threshold
from dmo_service.engine.environment import Environment
from dmo_service.engine.optimizers.base import Optimizer
from dmo_service.engine.points import NO_SLOT, Candidates, Points
from dmo_service.engine.ranking import constrained_ranks, survivors
from dmo_service.engine.scale import normalised
from dmo_service.engine.setup import Setup

# With many more, each point has a cell to itself and no crowding shows.
_CELLS_ON_FRONT = 30


class MopsoOptimizer(Optimizer[Mopso]):
    """Slot i is particle i. A particle moves when it is handed out, so no result is waited for."""

    options_type = Mopso
    saved = ("_position", "_velocity", "_bests", "_repository", "_cells", "_flights")
    _bests: Points

    def __init__(self, setup: Setup, options: Mopso) -> None:
        super().__init__(setup, options)
        self._reset(np.zeros((setup.population, setup.space.size)))

    def start(self, environment: Environment, predicted: Candidates) -> None:
        self._reset(predicted.x_by_slot())

    def ask(self, count: int) -> Candidates:
        size = self.setup.population
        slots = (self._flights + np.arange(count)) % size
        flights = [self._fly(slots[first : first + size]) for first in range(0, count, size)]
        return Candidates.of(np.concatenate(flights), slots)

    def tell(self, points: Points) -> None:
        threshold = self._threshold()
        self._update_repository(points, threshold)
        pool = Points.join([self._bests, points])
        rows = _personal_bests(
            pool.objectives,
            np.where(pool.violation > threshold, pool.violation, 0.0),
            pool.slot,
            self.setup.rng.random(len(pool)),
            self.setup.population,
        )
        self._bests = pool[rows[rows >= 0]]

    def population(self) -> Points:
        """The repository, filled up with personal bests, since it may hold as little as one point."""
        pool = Points.join([self._repository, self._bests])
        distinct = pool[np.unique(pool.x, axis=0, return_index=True)[1]]
        return survivors(distinct, self.setup.population, self._threshold())

    def _reset(self, position: Matrix) -> None:
        self._position, self._velocity = position, np.zeros_like(position)
        self._bests = self.setup.no_points()
        self._repository = self._bests
        self._cells = np.empty(0, np.int64)  # the hypercube of each member of the repository
        self._flights = 0

    def _threshold(self) -> float:
        return violation_threshold(self._bests.violation, self.options)

    def _fly(self, slots: Indices) -> Matrix:
        """Moves those particles, none of which may be named twice."""
        space, rng = self.setup.space, self.setup.rng
        best = self._position.copy()
        best[self._bests.slot] = self._bests.x
        position = self._position[slots]
        r1, r2 = rng.random((2, *position.shape))
        velocity = self.options.inertia * self._velocity[slots]
        velocity += r1 * (best[slots] - position) + r2 * (self._leaders(len(slots)) - position)
        unbounded = position + velocity
        position = np.clip(unbounded, space.low, space.high)
        self._velocity[slots] = np.where(position == unbounded, velocity, -velocity)
        if self.options.mutation_rate:
            self._mutate(position)
        self._position[slots] = position
        self._flights += len(slots)
        return position

    def _leaders(self, count: int) -> Matrix:
        """A roulette wheel picks a hypercube in inverse proportion to its crowd, then one of its members."""
        odds = np.cumsum(np.bincount(self._cells)[self._cells] ** -2.0)
        return self._repository.x[odds[:-1].searchsorted(odds[-1] * self.setup.rng.random(count))]

    def _mutate(self, position: Matrix) -> None:
        """Redraws one variable nearby. Chance and reach fade together, and return with every cycle."""
        options, space, rng = self.options, self.setup.space, self.setup.rng
        progress = self._flights / self.setup.population / options.mutation_cycle % 1
        strength = (1 - progress) ** (5 / options.mutation_rate)
        rows = np.flatnonzero(rng.random(len(position)) < strength)
        columns = rng.integers(space.size, size=len(rows))
        value, low, high = position[rows, columns], space.low[columns], space.high[columns]
        reach = strength * (high - low)
        position[rows, columns] = rng.uniform(np.maximum(value - reach, low), np.minimum(value + reach, high))

    def _update_repository(self, points: Points, threshold: float) -> None:
        pool = Points.join([self._repository, points])
        rows = np.flatnonzero(constrained_ranks(pool, threshold) == 0)
        rows = self.setup.rng.permutation(rows[_labelled(pool.objectives[rows])[0]])
        divisions = self.options.divisions or math.ceil(
            _CELLS_ON_FRONT ** (1 / max(self.setup.objectives - 1, 1))
        )
        cells = _labelled(np.minimum(normalised(pool.objectives[rows]) * divisions // 1, divisions - 1))[1]
        # Keeping every hypercube's first member, then every second, and so on, thins the fullest first.
        by_cell = np.argsort(cells, kind="stable")
        place_in_cell = np.arange(len(rows)) - cells[by_cell].searchsorted(cells[by_cell])
        kept = by_cell[np.lexsort((by_cell, place_in_cell))[: self.setup.population]]
        self._repository, self._cells = pool[rows[kept]], cells[kept]


def _labelled(rows: Matrix) -> tuple[Indices, Indices]:
    """One row for each distinct value, and a label for every row that is the same for equal ones."""
    order = np.lexsort(rows.T)
    is_new = np.concatenate([[True], (rows[order[1:]] != rows[order[:-1]]).any(axis=1)])
    labels = np.empty(len(rows), np.int64)
    labels[order] = np.cumsum(is_new) - 1
    return order[is_new], labels


@kernel(MATRIX, VECTOR, INDICES, VECTOR, INT)
def _personal_bests(
    objectives: Matrix, violation: Vector, slots: Indices, coin: Vector, size: int
) -> Indices:
    """For each particle its best row, or -1. Where neither of two rows dominates, a coin decides."""
    bests = np.full(size, -1)
    for row, slot in enumerate(slots):
        if slot == NO_SLOT:
            continue
        held = bests[slot]
        if held < 0:
            wins = True
        elif violation[row] > 0 or violation[held] > 0:
            wins = violation[row] < violation[held]
        else:
            is_better = is_worse = False
            for column in range(objectives.shape[1]):
                is_better |= objectives[row, column] < objectives[held, column]
                is_worse |= objectives[row, column] > objectives[held, column]
            wins = coin[row] < 0.5 if is_better == is_worse else is_better
        if wins:
            bests[slot] = row
    return bests
