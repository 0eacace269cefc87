"""MOEA/D-DE (Li and Zhang 2009), with the constraint handling of Muruganantham 2017, section 5.4.1."""

import numpy as np
from scipy.spatial import KDTree

from dmo_client.methods import Moead
from dmo_service.engine.arrays import Indices, Matrix, Vector
from dmo_service.engine.compiled import (
    BOOL,
    FLOAT,
    INDEX_MATRIX,
    INDICES,
    INT,
    MATRIX,
    VECTOR,
    inlined,
    kernel,
)
from dmo_service.engine.constraints import violation_threshold
from dmo_service.engine.environment import Environment
from dmo_service.engine.optimizers.base import Optimizer
from dmo_service.engine.points import FROM_OPTIMIZER, NO_SLOT, Candidates, Points
from dmo_service.engine.scale import front_extent, rescaled
from dmo_service.engine.setup import Setup
from dmo_service.engine.variation import mutate_polynomially

# A child's tag: where its parents came from, and so where its rivals will.
_NEIGHBOURHOOD, _WHOLE_POPULATION = 0, 1
# Stands in for a zero in a direction, so that ties at the ends of the front are broken.
_LEAST_WEIGHT = 1e-6
_ROUNDS_DRAWN = 8  # orders of breeding at a time, which is cheaper than one by one


class MoeadOptimizer(Optimizer[Moead]):
    """Slot i holds the best point found for the Tchebycheff subproblem along direction i."""

    options_type = Moead
    keeps_slots = True
    saved = ("_x", "_objectives", "_constraints", "_violation", "_ideal", "_turns")

    def __init__(self, setup: Setup, options: Moead) -> None:
        super().__init__(setup, options)
        size = setup.population
        self._weights = 1.0 / np.maximum(setup.directions, _LEAST_WEIGHT)  # (N, m)
        # With one objective all directions coincide, and the neighbours are simply the next slots.
        places = setup.directions if setup.objectives > 1 else np.arange(size, dtype=float)[:, None]
        self._neighbours = KDTree(places).query(places, min(options.neighbours, size))[1]  # (N, T)
        self._x = np.zeros((size, setup.space.size))
        self._objectives = np.zeros((size, setup.objectives))
        self._constraints = np.zeros((size, setup.constraints.size))
        self._violation = np.full(size, np.inf)  # infinite while a slot has no result
        self._ideal = np.full(setup.objectives, np.inf)  # of feasible points
        self._turns = np.empty(0, np.int64)  # the slots that breed next

    def start(self, environment: Environment, predicted: Candidates) -> None:
        # A slot breeds from its predicted point until it has an evaluated one.
        self._x = predicted.x_by_slot()
        self._violation[:] = np.inf
        if self.options.reset_ideal:
            self._ideal[:] = np.inf

    def ask(self, count: int) -> Candidates:
        options, space, rng = self.options, self.setup.space, self.setup.rng
        while len(self._turns) < count:
            orders = rng.random((_ROUNDS_DRAWN, len(self._x))).argsort()
            self._turns = np.concatenate([self._turns, orders.ravel()])
        slots, self._turns = self._turns[:count], self._turns[count:]
        children, pools = _breed(
            self._x,
            slots,
            self._neighbours,
            options.neighbour_mating,
            options.differential_weight,
            rng.random((count, 3)),
        )
        if options.crossover_rate < 1:
            stays = rng.random(children.shape) >= options.crossover_rate
            stays[np.arange(count), rng.integers(space.size, size=count)] = False
            children = np.where(stays, self._x[slots], children)
        mutate_polynomially(children, space.low, space.high, 1.0 / space.size, rng)
        return Candidates.of(children, slots, pools)

    def tell(self, points: Points) -> None:
        options, violation = self.options, self._violation
        _update(
            *(points.x, points.objectives, points.constraints, points.violation),
            *(self._x, self._objectives, self._constraints, violation),
            *(points.slot, points.tag, points.origin),
            *(self._weights, self._neighbours, self._ideal),
            options.scale_objectives,
            options.replacements,
            violation_threshold(violation[violation < np.inf], options) if self._constraints.size else 0.0,
            self.setup.rng.random(len(points.x)),
        )

    def population(self) -> Points:
        members = Points.evaluated(
            Candidates.by_slot(self._x), self._objectives, self._constraints, self._violation
        )
        return members[self._violation < np.inf]


@kernel(MATRIX, INDICES, INDEX_MATRIX, FLOAT, FLOAT, MATRIX)
def _breed(
    x: Matrix, slots: Indices, neighbours: Indices, delta: float, f: float, draws: Matrix
) -> tuple[Matrix, Indices]:
    """For each slot i the child x_i + F (x_a - x_b), and the pool that a and b were drawn from."""
    children = np.empty((len(slots), x.shape[1]))
    pools = np.empty(len(slots), np.int64)
    for child, slot in enumerate(slots):
        is_local = draws[child, 0] < delta
        pools[child] = _NEIGHBOURHOOD if is_local else _WHOLE_POPULATION
        pool_size = neighbours.shape[1] if is_local else len(x)
        a = int(draws[child, 1] * pool_size)
        b = (a + 1 + int(draws[child, 2] * (pool_size - 1))) % pool_size
        if is_local:
            a, b = neighbours[slot, a], neighbours[slot, b]
        for column in range(x.shape[1]):
            children[child, column] = x[slot, column] + f * (x[a, column] - x[b, column])
    return children, pools


@kernel(MATRIX, VECTOR, MATRIX, VECTOR, VECTOR, BOOL)
def _scale(
    new: Matrix, new_violation: Vector, held: Matrix, held_violation: Vector, ideal: Vector, by_extent: bool
) -> tuple[Matrix, Matrix]:
    """Both sets measured from the ideal point, which it updates, in units of the front's extent.

    Only feasible points count for those, once there are any.
    """
    for row in range(len(new)):
        for column in range(len(ideal) if new_violation[row] == 0 else 0):
            ideal[column] = min(ideal[column], new[row, column])
    known = held if not held_violation.any() else held[held_violation == 0]
    if len(known) < 2:
        known = np.concatenate((held[held_violation < np.inf], new))
    origin, agree = ideal.copy(), False
    for column in range(len(ideal)):
        row = 1
        while row < len(known) and known[row, column] == known[0, column]:
            row += 1
        agree |= row == len(known)
        if ideal[column] == np.inf:
            origin[column] = known[:, column].min()
    span = (
        front_extent(np.concatenate((known, new)) if agree else known) if by_extent else np.ones(len(ideal))
    )
    return rescaled(new, origin, span), rescaled(held, origin, span)


@inlined
def _tchebycheff(objectives: Matrix, row: int, weights: Matrix, slot: int | np.uint64) -> float:
    last = np.uint64(objectives.shape[1] - 1)  # so that two objectives need no loop
    worst = max(objectives[row, 0] * weights[slot, 0], objectives[row, last] * weights[slot, last])
    for column in range(1, last):
        worst = max(worst, objectives[row, column] * weights[slot, column])
    return worst


@kernel(MATRIX, VECTOR, INDICES, INDICES, INDICES, MATRIX, VECTOR, MATRIX, INDEX_MATRIX, FLOAT, INT, VECTOR)
def _select(
    new: Matrix,
    new_violation: Vector,
    meant_for: Indices,
    pools: Indices,
    origin: Indices,
    held: Matrix,
    held_violation: Vector,
    weights: Matrix,
    neighbours: Indices,
    threshold: float,
    replacements: int,
    draws: Vector,
) -> Indices:
    """For each slot the new point that takes it, or -1. Updates `held_violation` to match."""
    size = len(held)
    winners = np.full(size, -1)
    held_fitness = np.array([_tchebycheff(held, slot, weights, slot) for slot in range(size)])
    beaten = np.empty(size, np.int64)
    for row in range(len(new)):
        home, violation = meant_for[row], new_violation[row]
        is_child = origin[row] == FROM_OPTIMIZER
        if not is_child and home != NO_SLOT and held_violation[home] == np.inf:
            beaten[0], count = home, 1  # a predicted point is re-evaluated in place
        else:
            count = 0
            is_local = home != NO_SLOT and (not is_child or pools[row] == _NEIGHBOURHOOD)
            for place in range(neighbours.shape[1] if is_local else size):
                # An unsigned index is not checked for wrapping around.
                rival = np.uint64(neighbours[home, place] if is_local else place)
                if violation <= threshold and held_violation[rival] <= threshold:
                    wins = _tchebycheff(new, row, weights, rival) < held_fitness[rival]
                else:
                    wins = violation < held_violation[rival]
                beaten[np.uint64(count)] = rival
                count += wins
        # A point from outside is nobody's child, so it may take every slot that it is best for.
        u = draws[row]
        for taken in range(count if home == NO_SLOT else min(count, replacements)):
            u *= count - taken
            pick, u = taken + int(u), u - int(u)  # the fraction is the next draw
            slot, beaten[pick] = beaten[pick], beaten[taken]
            winners[slot] = row
            held_fitness[slot] = _tchebycheff(new, row, weights, slot)
            held_violation[slot] = violation
    return winners


@kernel(INDICES, MATRIX, MATRIX)
def _replace(winners: Indices, held: Matrix, new: Matrix) -> None:
    for slot, row in enumerate(winners):
        for column in range(held.shape[1] if row >= 0 else 0):
            held[slot, column] = new[row, column]


_POINTS = (MATRIX, MATRIX, MATRIX, VECTOR)


@kernel(*_POINTS, *_POINTS, INDICES, INDICES, INDICES, MATRIX, INDEX_MATRIX, VECTOR, BOOL, INT, FLOAT, VECTOR)
def _update(
    x: Matrix,
    objectives: Matrix,
    constraints: Matrix,
    violation: Vector,
    held_x: Matrix,
    held_objectives: Matrix,
    held_constraints: Matrix,
    held_violation: Vector,
    meant_for: Indices,
    pools: Indices,
    origin: Indices,
    weights: Matrix,
    neighbours: Indices,
    ideal: Vector,
    by_extent: bool,
    replacements: int,
    threshold: float,
    draws: Vector,
) -> None:
    """Puts new points into the slots that they win. It saves the cost of five calls from Python."""
    new, held = _scale(objectives, violation, held_objectives, held_violation, ideal, by_extent)
    winners = _select(
        new,
        violation,
        meant_for,
        pools,
        origin,
        held,
        held_violation,
        weights,
        neighbours,
        threshold,
        replacements,
        draws,
    )
    _replace(winners, held_x, x)
    _replace(winners, held_objectives, objectives)
    _replace(winners, held_constraints, constraints)
