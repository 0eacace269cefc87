"""Choosing an evenly spread subset of a front."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from dmo_service.engine.advantage import most_telling
from dmo_service.engine.arrays import Indices, Matrix
from dmo_service.engine.compiled import INDICES, INT, MATRIX, kernel
from dmo_service.engine.frame import find_front

_POOL, _LARGEST_POOL = 4, 1000  # medoids are sought among 4 times as many points, and at most 1,000


def thin(objectives: Matrix, count: int) -> Indices:
    """The rows of at most `count` non-dominated points that stand evenly for the front, its ends included."""
    rows, frame = find_front(objectives)
    if len(rows) <= count:
        return rows
    return rows[spread_evenly(frame.scaled(objectives.take(rows, 0)), count)]


def spread_evenly(scaled: Matrix, count: int) -> Indices:
    """The same for points that are on or near a front, in its frame."""
    if len(scaled) <= count:
        return np.arange(len(scaled))
    if scaled.shape[1] == 2:
        order = np.argsort(scaled[:, 0] - scaled[:, 1], kind="stable")
        return order[_even_along_curve(scaled.take(order, 0), count)]
    # On a surface, laggards are seldom dominated. This leaves them out, and evens out the density.
    pool = most_telling(
        np.ascontiguousarray(scaled.T), max(count, min(len(scaled), _POOL * count, _LARGEST_POOL))
    )
    return pool if len(pool) == count else pool[_medoids(scaled[pool], count)]


def _medoids(points: Matrix, count: int) -> Indices:
    """Rows with the least summed distance from all points. The best in each objective is one of them."""
    ends = np.unique(points.argmin(axis=0))[:count]
    chosen = np.concatenate([ends, np.setdiff1d(np.arange(count), ends)])[:count]
    _swap_medoids(cdist(points, points), chosen, len(ends))
    return chosen


@kernel(MATRIX, INDICES, INT)
def _swap_medoids(distances: Matrix, chosen: Indices, fixed: int) -> None:
    """One pass of FasterPAM (Schubert and Rousseeuw 2021), in place. The first `fixed` stay."""
    size, count = len(distances), len(chosen)
    first, second = np.zeros(size, np.int64), np.zeros(size, np.int64)  # places in `chosen`
    near, far = np.zeros(size), np.zeros(size)
    change, swapped = np.zeros(count), -1
    for newcomer in range(size if fixed < count else 0):
        if swapped >= 0 or newcomer == 0:
            for point in range(size):
                is_touched = newcomer == 0 or first[point] == swapped or second[point] == swapped
                if is_touched or distances[chosen[swapped], point] < far[point]:
                    near[point] = far[point] = np.inf
                    for place in range(count):
                        distance = distances[point, chosen[place]]
                        if distance < near[point]:
                            second[point], far[point] = first[point], near[point]
                            first[point], near[point] = place, distance
                        elif distance < far[point]:
                            second[point], far[point] = place, distance
        change[:], gain = 0.0, 0.0
        for point in range(size):
            distance = distances[newcomer, point]
            gain += max(near[point] - distance, 0.0)
            change[first[point]] += max(min(distance, far[point]) - near[point], 0.0)
        swapped = fixed + int(np.argmin(change[fixed:]))
        if change[swapped] < gain:
            chosen[swapped] = newcomer
        else:
            swapped = -1


@kernel(MATRIX, INDICES, INT)
def farthest_first(points: Matrix, start: Indices, count: int) -> Indices:
    """`count` rows: those of `start`, then always the one farthest from all chosen so far."""
    chosen = np.empty(count, np.int64)
    gap = np.full(len(points), np.inf)
    for place in range(count):
        row = start[place] if place < len(start) else np.argmax(gap)
        chosen[place] = row
        for other in range(len(points)):
            distance = 0.0
            for column in range(points.shape[1]):
                distance += (points[other, column] - points[row, column]) ** 2
            gap[other] = min(gap[other], distance)
        gap[row] = -1.0
    return chosen


@kernel(MATRIX, INT)
def _even_along_curve(curve: Matrix, count: int) -> Indices:
    """At most `count` rows of a sorted two-objective front, equally far apart. Gaps cost no points."""
    steps = np.empty(len(curve) - 1)
    for i in range(len(steps)):
        steps[i] = math.hypot(curve[i + 1, 0] - curve[i, 0], curve[i + 1, 1] - curve[i, 1])
    # The spacing at which the curve holds `count` points, if each of its k widest gaps takes up just one.
    spacing, rest = np.inf, np.sort(steps).cumsum()
    for k in range(count - 1):
        spacing = min(spacing, rest[-1 - k] / (count - 1 - k))
    steps = np.minimum(steps, spacing)
    interval = steps.sum() / max(count - 1, 1)
    is_chosen, row, along = np.zeros(len(curve), np.bool_), 0, 0.0
    for mark in range(count):
        while row < len(steps) and along + steps[row] / 2 < mark * interval:
            row, along = row + 1, along + steps[row]
        is_chosen[row] = True
    return is_chosen.nonzero()[0]
