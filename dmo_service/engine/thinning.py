"""Choosing an evenly spread subset of a front."""

import numpy as np

from dmo_service.engine.arrays import Indices, Matrix
from dmo_service.engine.compiled import INDICES, INT, MATRIX, kernel
from dmo_service.engine.scale import normalised

_BISECTIONS = 30


def thin(objectives: Matrix, count: int) -> Indices:
    """The rows of at most `count` evenly spread points among non-dominated ones, the ends included."""
    if len(objectives) <= count:
        return np.arange(len(objectives))
    scaled = normalised(objectives)
    if scaled.shape[1] == 2:
        order = np.argsort(scaled[:, 0], kind="stable")
        start = order[_even_along_curve(scaled[order], count)]
    else:
        start = np.unique(scaled.argmin(axis=0))[:count]
    return farthest_first(scaled, start, count)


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
    steps = np.hypot(np.diff(curve[:, 0].copy()), np.diff(curve[:, 1].copy()))
    # Find the spacing at which the curve, with every gap cut down to one spacing, holds `count` points.
    low, high = 0.0, steps.sum()
    for _ in range(_BISECTIONS):
        spacing = 0.5 * (low + high)
        if np.minimum(steps, spacing).sum() > spacing * (count - 1):
            low = spacing
        else:
            high = spacing
    along = np.zeros(len(curve))
    along[1:] = np.cumsum(np.minimum(steps, high))
    midpoints = 0.5 * (along[1:] + along[:-1])
    return np.unique(np.searchsorted(midpoints, np.linspace(0.0, along[-1], count)))
