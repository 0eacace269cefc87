"""Non-dominated sorting and crowding (Deb et al. 2002), under either constraint method."""

import numpy as np

from dmo_service.engine.arrays import Indices, Matrix, Vector
from dmo_service.engine.compiled import INDEX_MATRIX, INDICES, INT, MATRIX, kernel
from dmo_service.engine.dominance import pareto_ranks
from dmo_service.engine.points import Points

_NOBODY = -1


def constrained_ranks(points: Points, threshold: float) -> Indices:
    """0 is best. Points within the threshold rank by dominance, and the rest follow by violation."""
    is_over = points.violation > threshold
    if not np.count_nonzero(is_over):
        return pareto_ranks(points.objectives)
    ranks = np.full(len(points), -1)
    if not is_over.all():
        ranks[~is_over] = pareto_ranks(points.objectives[~is_over])
    ranks[is_over] = ranks.max() + 1 + pareto_ranks(points.violation[is_over, None])
    return ranks


def survivors(points: Points, count: int, threshold: float, *, one_by_one: bool = False) -> Points:
    """The best `count` points, in order of rank and then from the loneliest to the most crowded.

    With `one_by_one`, the rank that does not fit has its crowding measured anew after each removal.
    """
    ranks = constrained_ranks(points, threshold)
    split_rank = surplus = 0
    if one_by_one and len(points) > count:
        split_rank = np.sort(ranks)[count - 1]
        surplus = int(np.count_nonzero(ranks <= split_rank)) - count
    columns = points.objectives.T.copy()
    distance = _crowding(columns, columns.argsort(), ranks, split_rank, surplus)
    # The second term lies in [0, 1/2], so one sort orders by both.
    return points[(ranks + 1 / (3 + distance)).argsort()[:count]]


@kernel(MATRIX, INDEX_MATRIX, INDICES, INT, INT)
def _crowding(columns: Matrix, orders: Indices, ranks: Indices, split_rank: int, surplus: int) -> Vector:
    """Each point's crowding distance within its rank; -1 for the `surplus` removed from `split_rank`."""
    size, count = columns.shape
    # Along each objective, the points of one rank form a chain.
    below, above = np.full((size, count), _NOBODY), np.full((size, count), _NOBODY)
    span = np.zeros((size, count))  # by rank
    for axis in range(size):
        last = np.full(count, _NOBODY)
        for row in orders[axis]:
            previous = below[axis, row] = last[ranks[row]]
            last[ranks[row]] = row
            if previous != _NOBODY:
                above[axis, previous] = row
                span[axis, ranks[row]] += columns[axis, row] - columns[axis, previous]

    def measure(row: int) -> float:
        total = 0.0
        for axis in range(size):
            low, high = below[axis, row], above[axis, row]
            if span[axis, ranks[row]] > 0:
                if low == _NOBODY or high == _NOBODY:
                    total = np.inf
                else:
                    total += (columns[axis, high] - columns[axis, low]) / span[axis, ranks[row]]
        return total

    distance = np.array([measure(row) for row in range(count)])
    for _ in range(surplus):
        worst = _NOBODY
        for row in range(count):
            is_candidate = ranks[row] == split_rank and distance[row] >= 0
            if is_candidate and (worst == _NOBODY or distance[row] < distance[worst]):
                worst = row
        distance[worst] = -1.0
        for axis in range(size):
            low, high = below[axis, worst], above[axis, worst]
            if low != _NOBODY:
                above[axis, low] = high
                distance[low] = measure(low)
            if high != _NOBODY:
                below[axis, high] = low
                distance[high] = measure(high)
    return distance
