"""nu-support vector regression (Schölkopf et al. 2000) of many series that share their times.

It solves the same dual as LIBSVM, here divided by C. With beta = alpha - alpha*, over l times:

    minimise  C/2 beta' K beta - y' beta
    such that sum(alpha) = sum(alpha*) = nu l / 2  and  0 <= alpha, alpha* <= 1

LIBSVM's pairwise steps run into the thousands on these nearly singular kernels. Mehrotra's interior-point
method takes about a dozen whatever C is, and the same ones for every series. So the series are the last
axis of every array, and the processor's vector units work on several at once.
"""

import numba
import numpy as np

from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.compiled import BOOL, FLOAT, MATRIX, kernel

# As many series as have their factorisations fit in the cache together.
_BLOCK = 64
_MOST_STEPS = 40
_GAP_TOLERANCE = 1e-9
_STEP_TO_BOUNDARY = 0.995
_JITTER = 1e-13
_CUBE = numba.float64[:, :, ::1]


def forecast(times: Vector, series: Matrix, at: float, c: float, gamma: float, nu: float) -> Vector:
    """Fits each column of `series` over `times` with a Gaussian kernel, and gives its value `at` a time."""
    gram = c * np.exp(-gamma * (times[:, None] - times) ** 2)
    weights = c * np.exp(-gamma * (times - at) ** 2)
    values = np.empty(series.shape[1])
    for first in range(0, len(values), _BLOCK):
        beta, intercept = _solve(gram, series[:, first : first + _BLOCK].copy(), nu)
        values[first : first + _BLOCK] = weights @ beta + intercept
    return values


@kernel(MATRIX, MATRIX, _CUBE)
def _factorise(gram: Matrix, diagonal: Matrix, lower: Matrix) -> None:
    """Cholesky's factor of gram + diagonal for each series. Its own diagonal is stored inverted."""
    length, count = diagonal.shape
    jitter = _JITTER * gram[0, 0]
    total = np.empty(count)
    for i in range(length):
        for j in range(i + 1):
            entry = gram[i, j]
            for s in range(count):
                total[s] = entry
            for k in range(0, j - 1, 2):
                for s in range(count):
                    total[s] -= lower[i, k, s] * lower[j, k, s] + lower[i, k + 1, s] * lower[j, k + 1, s]
            if j % 2:
                for s in range(count):
                    total[s] -= lower[i, j - 1, s] * lower[j, j - 1, s]
            if j < i:
                for s in range(count):
                    total[s] *= lower[j, j, s]
            else:
                for s in range(count):
                    total[s] = 1 / np.sqrt(max(total[s] + diagonal[i, s], 0.0) + jitter)
            for s in range(count):
                lower[i, j, s] = total[s]


@kernel(_CUBE, MATRIX, BOOL)
def _substitute(lower: Matrix, values: Matrix, transposed: bool) -> Matrix:
    """Divides `values` by the factor, or by its transpose."""
    length, count = values.shape
    result, total = np.empty_like(values), np.empty(count)
    for place in range(length):
        i = length - 1 - place if transposed else place
        for s in range(count):
            total[s] = values[i, s]
        for k in range(i + 1, length) if transposed else range(i):
            row, column = max(i, k), min(i, k)
            for s in range(count):
                total[s] -= lower[row, column, s] * result[k, s]
        for s in range(count):
            result[i, s] = total[s] * lower[i, i, s]
    return result


@kernel(MATRIX, MATRIX)
def _dots(a: Matrix, b: Matrix) -> Vector:
    total = np.zeros(a.shape[1])
    for i in range(len(a)):
        for s in range(len(total)):
            total[s] += a[i, s] * b[i, s]
    return total


@kernel(_CUBE, MATRIX, MATRIX, MATRIX, MATRIX, _CUBE, _CUBE)
def _direction(
    lower: Matrix, ones: Matrix, tilts: Matrix, h: Matrix, t: Matrix, pull: Matrix, move: Matrix
) -> Vector:
    """Newton's step for the four slacks, written to `move`, and for the intercept b.

    Eliminating all else leaves (C K + diagonal) d_beta + d_b + h d_epsilon = g, and the two sums.
    `ones` and `tilts` are 1 and h, already divided by the factor.
    """
    length, count = h.shape
    g, r = np.empty_like(h), np.empty_like(h)
    t_sum = np.zeros(count)
    for i in range(length):
        for s in range(count):
            r_up, r_down = pull[0, i, s] - pull[1, i, s], pull[2, i, s] - pull[3, i, s]
            r[i, s] = r_up + r_down
            g[i, s] = 0.5 * (r_up - r_down + h[i, s] * (r_up + r_down))
        for s in range(count):
            t_sum[s] += t[i, s]
    g = _substitute(lower, g, False)
    a11, a12, a22 = _dots(ones, ones), _dots(ones, tilts), _dots(tilts, tilts) + 4 * t_sum
    b1, b2 = _dots(ones, g), _dots(tilts, g) + 2 * _dots(t, r)
    d_epsilon = (b2 - a12 / a11 * b1) / np.maximum(a22 - a12 / a11 * a12, _JITTER * a22)
    d_b = (b1 - a12 * d_epsilon) / a11
    for i in range(length):
        for s in range(count):
            g[i, s] -= ones[i, s] * d_b[s] + tilts[i, s] * d_epsilon[s]
    d_beta = _substitute(lower, g, True)
    for side in range(2):
        for i in range(length):
            for s in range(count):
                d_alpha = t[i, s] * (r[i, s] - 2 * d_epsilon[s])
                d_alpha += (0.5 * h[i, s] + 0.5 - side) * d_beta[i, s]
                move[2 * side, i, s], move[2 * side + 1, i, s] = d_alpha, -d_alpha
    return d_b


@kernel(MATRIX, MATRIX, MATRIX, MATRIX, MATRIX)
def _longest_step(inverse: Matrix, dual: Matrix, pull: Matrix, move: Matrix, dual_move: Matrix) -> Vector:
    """Fills in the multipliers' step. Returns the share of it that keeps everything positive."""
    steepest = np.ones(dual.shape[1])
    for i in range(len(dual)):
        for s in range(len(steepest)):
            dual_move[i, s] = pull[i, s] - dual[i, s] * inverse[i, s] * move[i, s]
        for s in range(len(steepest)):
            steepest[s] = max(steepest[s], max(-move[i, s] * inverse[i, s], -dual_move[i, s] / dual[i, s]))
    return 1 / steepest


@kernel(MATRIX, MATRIX, FLOAT)
def _solve(gram: Matrix, y: Matrix, nu: float) -> tuple[Matrix, Vector]:
    """Beta (l, series) and the intercept of each series."""
    length, count = y.shape
    cube, rows = (4, length, count), 4 * length
    # Four blocks of rows: alpha, 1 - alpha, alpha* and 1 - alpha*. Each has its multiplier in `dual`.
    slack, dual, inverse = np.empty((rows, count)), np.empty((rows, count)), np.empty((rows, count))
    pull, move, dual_move = np.empty((rows, count)), np.empty((rows, count)), np.empty((rows, count))
    intercept = y[-1].copy()
    for i in range(rows):
        block = i // length
        for s in range(count):
            # This start meets every equation, and Newton's steps keep them so.
            error = y[i % length, s] - intercept[s]
            slack[i, s] = 1 - nu / 2 if block % 2 else nu / 2
            dual[i, s] = max(error if block in (1, 2) else -error, 0.0) + 0.1
    diagonal, h, t = np.empty(y.shape), np.empty(y.shape), np.empty(y.shape)
    lower = np.empty((length, length, count))
    for _ in range(_MOST_STEPS):
        gap = _dots(slack, dual) / rows
        if gap.max() < _GAP_TOLERANCE:
            break
        for i in range(rows):
            for s in range(count):
                inverse[i, s], pull[i, s] = 1 / slack[i, s], -dual[i, s]
        z, w = dual.reshape(cube), inverse.reshape(cube)
        for i in range(length):
            for s in range(count):
                up = z[0, i, s] * w[0, i, s] + z[1, i, s] * w[1, i, s]
                down = z[2, i, s] * w[2, i, s] + z[3, i, s] * w[3, i, s]
                share = 1 / (up + down)
                t[i, s], h[i, s], diagonal[i, s] = share, (down - up) * share, up * down * share
        _factorise(gram, diagonal, lower)
        ones, tilts = _substitute(lower, np.ones_like(h), False), _substitute(lower, h, False)
        # Predict how far the gap could fall, and then aim for the central path there.
        _direction(lower, ones, tilts, h, t, pull.reshape(cube), move.reshape(cube))
        step = _longest_step(inverse, dual, pull, move, dual_move)
        target = gap * (1 - step + step**2 * _dots(move, dual_move) / (rows * gap)) ** 3
        for i in range(rows):
            for s in range(count):
                pull[i, s] += (target[s] - step[s] * move[i, s] * dual_move[i, s]) * inverse[i, s]
        d_b = _direction(lower, ones, tilts, h, t, pull.reshape(cube), move.reshape(cube))
        step = _STEP_TO_BOUNDARY * _longest_step(inverse, dual, pull, move, dual_move)
        step *= gap >= _GAP_TOLERANCE  # a finished series waits for the others
        intercept += step * d_b
        for i in range(rows):
            for s in range(count):
                slack[i, s] += step[s] * move[i, s]
                dual[i, s] += step[s] * dual_move[i, s]
    return slack[:length] - slack[2 * length : 3 * length], intercept
