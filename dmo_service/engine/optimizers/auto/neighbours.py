"""Each member's neighbours along the front, and what can be read from them. Places are (m, points)."""

import numpy as np

from dmo_service.engine.arrays import Indices, Matrix, Vector
from dmo_service.engine.compiled import INDEX_MATRIX, INDICES, INT, MATRIX, VECTOR, inlined, kernel

_RIDGE = 0.02


@inlined
def narrow_gaps(gaps: Vector, columns: Matrix, chosen: int | np.intp, squares: Vector) -> None:
    """Lowers each point's gap to its squared distance from the chosen one. `squares` is scratch space."""
    squares[:] = 0.0
    for j in range(len(columns)):
        line, own = columns[j], columns[j, chosen]
        for i in range(len(line)):
            squares[i] += (line[i] - own) ** 2
    for i in range(len(gaps)):
        gaps[i] = min(gaps[i], squares[i])


@kernel(MATRIX, INDICES, INT)
def nearest(places: Matrix, order: Indices, count: int) -> tuple[Indices, Matrix]:
    """For each point itself and then its nearest others, and their distances. `order` sorts places[0]."""
    total = places.shape[1]
    near, apart = np.zeros((total, count), np.int64), np.full((total, count), np.inf)
    for rank, row in enumerate(order):
        near[row, 0], apart[row, 0] = row, 0.0
        # Walks outwards in the first coordinate, until that alone rules out the rest.
        for offset in range(1, total):
            is_open = False
            for side in (rank - offset, rank + offset):
                if not 0 <= side < total or (places[0, order[side]] - places[0, row]) ** 2 >= apart[row, -1]:
                    continue
                is_open, other, square = True, order[side], 0.0
                for j in range(len(places)):
                    square += (places[j, other] - places[j, row]) ** 2
                if square < apart[row, -1]:
                    place = count - 1
                    while place > 1 and apart[row, place - 1] > square:
                        near[row, place], apart[row, place] = near[row, place - 1], apart[row, place - 1]
                        place -= 1
                    near[row, place], apart[row, place] = other, square
            if not is_open:
                break
    return near, np.sqrt(apart)


@kernel(MATRIX, INDEX_MATRIX)
def lopsidedness(places: Matrix, near: Indices) -> Vector:
    """The squared distance from each point to the middle of its nearest few."""
    squares, count = np.zeros(len(near)), min(3 * len(places), near.shape[1])
    for row in range(len(near)):
        for line in places:
            total = 0.0
            for k in range(count):
                total += line[near[row, k]] - line[row]
            squares[row] += (total / count) ** 2
    return squares


@kernel(MATRIX, MATRIX, INDEX_MATRIX, INDICES, VECTOR, INT)
def roomiest(
    spots: Matrix, columns: Matrix, near: Indices, rows: Indices, worth: Vector, count: int
) -> Indices:
    """`count` of the spots, each the farthest from those before it and from the neighbours of its row."""
    room = np.full(len(rows), 0.01)
    for i, row in enumerate(rows):
        for other in near[row]:
            square = 0.0
            for j in range(len(spots)):
                square += (spots[j, i] - columns[j, other]) ** 2
            room[i] = min(room[i], square)
    room *= worth
    chosen, squares = np.empty(count, np.int64), np.empty(len(rows))
    for place in range(count):
        best = chosen[place] = np.argmax(room)
        narrow_gaps(room, spots, best, squares)
        room[best] = -1.0
    return chosen


@kernel(MATRIX, MATRIX, INDEX_MATRIX, INDICES, INDICES, INDICES, VECTOR)
def regress(
    places: Matrix, x: Matrix, near: Indices, rows: Indices, sizes: Indices, pivots: Indices, outwards: Vector
) -> Matrix:
    """For each row, fits a plane x(place) to its `sizes` nearest points, and reads it off near the row.

    That place lies beyond the row as seen from its neighbour of rank `pivots`, by `outwards` times as far.
    """
    m = len(places)
    fitted, local = np.zeros((len(rows), x.shape[1])), np.empty((m, near.shape[1]))
    moments, target = np.empty((m, m)), np.empty(m)
    for child, row in enumerate(rows):
        size, trace = sizes[child], 0.0
        for j in range(m):
            mean = 0.0
            for k in range(size):
                mean += places[j, near[row, k]] / size
            for k in range(size):
                local[j, k] = places[j, near[row, k]] - mean
            target[j] = local[j, 0] + outwards[child] * (local[j, 0] - local[j, pivots[child]])
            for i in range(j + 1):
                total = 0.0
                for k in range(size):
                    total += local[j, k] * local[i, k]
                moments[i, j] = moments[j, i] = total
            trace += moments[j, j]
        for j in range(m):
            moments[j, j] += _RIDGE * trace + 1e-18
        for j in range(m):  # Gauss-Jordan: a call to LAPACK would cost more than all of this
            for i in range(m):
                if i != j:
                    factor = moments[i, j] / moments[j, j]
                    target[i] -= factor * target[j]
                    for k in range(m):
                        moments[i, k] -= factor * moments[j, k]
        for k in range(size):
            weight = 1 / size
            for j in range(m):
                weight += local[j, k] * target[j] / moments[j, j]
            source = x[near[row, k]]
            for column in range(x.shape[1]):
                fitted[child, column] += weight * source[column]
    return fitted
