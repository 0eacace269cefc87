"""Reference directions. Direction i defines slot i of a population, and so its identity through time."""

import itertools
import math
from functools import lru_cache

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from dmo_service.engine.arrays import Indices, Matrix
from dmo_service.engine.scale import capped, objective_span
from dmo_service.engine.thinning import farthest_first

_SPARE_POINTS_PER_GAP = 10
_LARGEST_ASSIGNMENT = 200


@lru_cache(maxsize=32)
def reference_directions(count: int, objectives: int) -> Matrix:
    """`count` even points on the unit simplex, ordered so that any prefix is spread over all of it.

    The result is shared: do not write to it.
    """
    if objectives == 1:
        return np.ones((count, 1))
    lattice = _largest_lattice(count, objectives)
    # A lattice comes in few sizes. The rest go into its widest gaps, and are the same on every run.
    spare_count = _SPARE_POINTS_PER_GAP * max(count - len(lattice), 0)
    spare = np.random.default_rng(0).dirichlet(np.ones(objectives), spare_count)
    pool = np.concatenate([lattice, spare])
    if spare_count:
        pool = pool[farthest_first(pool, np.arange(len(lattice)), count)]
    return pool[farthest_first(pool, np.zeros(1, np.int64), count)]


def _largest_lattice(count: int, objectives: int) -> Matrix:
    """Das and Dennis's lattice with at most `count` points, or else the simplex's corners."""
    steps = 1
    while math.comb(steps + objectives, objectives - 1) <= count:
        steps += 1
    places = steps + objectives - 1
    bars = np.array([(-1, *inner, places) for inner in itertools.combinations(range(places), objectives - 1)])
    return (np.diff(bars, axis=1) - 1) / steps


def match_to_directions(objectives: Matrix, directions: Matrix) -> Indices:
    """For each direction, the row of `objectives` that stands for it.

    No row serves twice unless there are too few, and then all serve about equally often.
    """
    count, size = directions.shape
    if size == 1:
        return np.resize(np.argsort(objectives[:, 0], kind="stable"), count)
    with np.errstate(over="ignore"):  # a huge value beside a tiny front
        above_ideal = capped((objectives - objectives.min(axis=0)) / objective_span(objectives) + 1e-12)
    on_simplex = above_ideal / above_ideal.sum(axis=1, keepdims=True)
    if size == 2:
        # On a line, the best assignment is by rank.
        ranks = np.rint(np.arange(count) * ((len(objectives) - 1) / max(count - 1, 1))).astype(np.int64)
        matched = np.empty(count, np.int64)
        matched[np.argsort(directions[:, 0])] = np.argsort(on_simplex[:, 0], kind="stable")[ranks]
        return matched
    rows = np.tile(np.arange(len(objectives)), math.ceil(count / len(objectives)))
    if count > _LARGEST_ASSIGNMENT:
        rows = rows[:count] if len(objectives) < count else np.arange(count) * len(objectives) // count
    return rows[pair_off(directions, on_simplex[rows])]


def pair_off(directions: Matrix, places: Matrix) -> Indices:
    """A different row of `places` for each of `directions`, as near as can be.

    The best assignment costs the cube of its size, so large ones are halved along their widest axis.
    """
    if len(directions) <= _LARGEST_ASSIGNMENT:
        return linear_sum_assignment(cdist(directions, places, "sqeuclidean"))[1]
    axis, matched = directions.std(axis=0).argmax(), np.empty(len(directions), np.int64)
    halves = (np.array_split(np.argsort(each[:, axis], kind="stable"), 2) for each in (directions, places))
    for slots, rows in zip(*halves, strict=True):
        matched[slots] = rows[pair_off(directions[slots], places[rows])]
    return matched
