"""What a point adds to a front, in one number that rewards both getting ahead and filling a gap.

Objectives come normalised and transposed, (m, points), so that the inner loops run over points.
"""

import numpy as np

from dmo_service.engine.arrays import Indices, Matrix, Vector
from dmo_service.engine.compiled import BOOL, INDICES, INT, MATRIX, VECTOR, kernel

# The worth of mere distance from a neighbour, against that of being better. It keeps flat ends populated.
_NOVELTY = 0.15
# Distance counts only this far out, in extents of the front. Beyond lie tails that are merely bad.
_EDGE = 1.1


@kernel(MATRIX, VECTOR, VECTOR, MATRIX, BOOL)
def _challenge(points: Matrix, rival: Vector, advantage: Vector, scratch: Matrix, lenient: bool) -> None:
    """Lowers each point's advantage to what it has over `rival`."""
    lead, squares, beyond = scratch[0], scratch[1], scratch[2]
    lead[:], squares[:], beyond[:] = -np.inf, 0.0, 0.0
    for objective in range(len(points)):
        values, other = points[objective], rival[objective]
        for i in range(len(values)):
            lead[i] = max(lead[i], other - values[i])
            squares[i] += (min(other, _EDGE) - min(values[i], _EDGE)) ** 2
            beyond[i] += max(values[i] - max(other, _EDGE), 0.0)
    for i in range(len(advantage)):
        novelty = _NOVELTY * np.sqrt(squares[i])
        novelty = novelty if lenient else min(novelty, 30 * max(lead[i], 0.0))
        advantage[i] = min(advantage[i], lead[i] + novelty - 0.03 * beyond[i])


@kernel(MATRIX, MATRIX, BOOL)
def advantage_over(points: Matrix, front: Matrix, lenient: bool) -> Vector:
    """For each point its least advantage over any of `front`. Negative if it is dominated."""
    advantage, scratch = np.full(points.shape[1], np.inf), np.empty((3, points.shape[1]))
    rival = np.empty(len(front))
    for column in range(front.shape[1]):
        rival[:] = front[:, column]
        _challenge(points, rival, advantage, scratch, lenient)
    return advantage


@kernel(MATRIX, VECTOR, INDICES, INDICES, INT, BOOL)
def pick_greedily(
    points: Matrix, advantage: Vector, group: Indices, quota: Indices, count: int, lenient: bool
) -> Indices:
    """`count` points, each adding most to those before it, and at most `quota[g]` from group g."""
    chosen, scratch = np.empty(count, np.int64), np.empty((3, points.shape[1]))
    advantage, quota, rival = advantage.copy(), quota.copy(), np.empty(len(points))
    advantage[quota[group] == 0] = -np.inf
    for place in range(count):
        best, most = 0, -np.inf
        for i in range(len(advantage)):
            if advantage[i] > most:
                best, most = i, advantage[i]
        chosen[place] = best
        rival[:] = points[:, best]
        _challenge(points, rival, advantage, scratch, lenient)
        advantage[best] = -np.inf
        quota[group[best]] -= 1
        if quota[group[best]] == 0:
            advantage[group == group[best]] = -np.inf
    return chosen


def most_telling(points: Matrix, count: int) -> Indices:
    """`count` of the points: the best compromise, and then always the one that adds most."""
    everyone = np.zeros(points.shape[1], np.int64)
    return pick_greedily(points, 1e9 - points.sum(axis=0), everyone, np.array([count]), count, False)


@kernel(MATRIX)
def advantage_over_others(points: Matrix) -> Vector:
    """For each point its least advantage over any of the others."""
    advantage, scratch = np.full(points.shape[1], np.inf), np.empty((3, points.shape[1]))
    for column in range(points.shape[1]):
        own = advantage[column]
        _challenge(points, points[:, column].copy(), advantage, scratch, False)
        advantage[column] = own
    return advantage
