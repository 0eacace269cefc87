"""What a point adds to a front, in one number that rewards both getting ahead and filling a gap.

Objectives come normalised and transposed, (m, points), so that the inner loops run over points.
"""

import numpy as np

from dmo_service.engine.arrays import Indices, Matrix, Vector
from dmo_service.engine.compiled import BOOL, INT, MATRIX, VECTOR, kernel

# The worth of mere distance from a neighbour, against that of being better. It keeps flat ends populated.
_NOVELTY = 0.15
# Distance counts only this far out, in extents of the front. Beyond lie tails that are merely bad.
_EDGE = 1.1
_TAIL_COST = 0.03
# Strictly judged, distance is worth at most this many times a point's lead, so nothing if it has none.
_NOVELTY_PER_LEAD = 30


@kernel(MATRIX, VECTOR, VECTOR, MATRIX, BOOL)
def _challenge(points: Matrix, rival: Vector, advantage: Vector, scratch: Matrix, is_strict: bool) -> None:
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
        if is_strict:
            novelty = min(novelty, _NOVELTY_PER_LEAD * max(lead[i], 0.0))
        advantage[i] = min(advantage[i], lead[i] + novelty - _TAIL_COST * beyond[i])


@kernel(MATRIX, MATRIX)
def advantage_over(points: Matrix, front: Matrix) -> Vector:
    """For each point its least advantage over any of `front`. Negative if it is well behind."""
    advantage, scratch = np.full(points.shape[1], np.inf), np.empty((3, points.shape[1]))
    rival = np.empty(len(front))
    for column in range(front.shape[1]):
        for objective in range(len(rival)):
            rival[objective] = front[objective, column]
        _challenge(points, rival, advantage, scratch, False)
    return advantage


@kernel(MATRIX, MATRIX)
def lead_over(points: Matrix, front: Matrix) -> Vector:
    """How much each point could worsen in every objective before one of `front` dominated it."""
    count = points.shape[1]
    least, lead = np.full(count, np.inf), np.empty(count)
    for column in range(front.shape[1]):
        lead[:] = -np.inf
        for objective in range(len(points)):
            values, other = points[objective], front[objective, column]
            for i in range(count):
                lead[i] = max(lead[i], other - values[i])
        for i in range(count):
            least[i] = min(least[i], lead[i])
    return least


@kernel(MATRIX, INT)
def most_telling(points: Matrix, count: int) -> Indices:
    """`count` of the points: the best compromise, and then always the one that adds most."""
    chosen, scratch = np.empty(count, np.int64), np.empty((3, points.shape[1]))
    advantage, rival = 1e9 - points.sum(axis=0), np.empty(len(points))
    for place in range(count):
        best, most = 0, -np.inf
        for i in range(len(advantage)):
            if advantage[i] > most:
                best, most = i, advantage[i]
        chosen[place] = best
        for objective in range(len(rival)):
            rival[objective] = points[objective, best]
        _challenge(points, rival, advantage, scratch, True)
        advantage[best] = -np.inf
    return chosen
