"""Moving points downhill on a model, in all objectives at once and within the constraints."""

import numba
import numpy as np

from dmo_service.engine.arrays import Mask, Matrix, Vector
from dmo_service.engine.compiled import INT, MATRIX, VECTOR, kernel
from dmo_service.engine.setup import Setup
from dmo_service.engine.surrogate.surrogate import Fit

_GRADIENTS = numba.float64[:, :, ::1]
_PASSES, _SWEEPS = 4, 12
_TINY = 1e-30
# A penalty value can make the model's units absurdly unlike the front's.
_LARGEST_RATIO = 1e30
_LEAST_WEIGHT = 0.003
_PENALTY = 3.0
_ON_BORDER = 0.1  # in a constraint's unit


def descend(
    fit: Fit, x: Matrix, aims: Matrix, span: Vector, reach: Vector, setup: Setup, steps: int
) -> Matrix:
    """Moves each row to lower its worst objective, measured from its aim in units of `span`.

    Each of the `steps` is at most the row's `reach` long. Columns past the variables stay.
    """
    space, size = setup.space, fit.objectives
    x = x.copy()
    unit = fit.unit[:size]
    scale = unit / np.maximum(span, unit / _LARGEST_RATIO)
    aims = (aims - fit.origin[:size]).clip(-_LARGEST_RATIO * unit, _LARGEST_RATIO * unit) / unit
    low, high = _with_margin(fit, len(x), setup.rng)
    box = _box(setup, space.is_choice, x.shape[1])
    multipliers = np.zeros((len(x), len(fit.unit)))
    rate = np.zeros(len(x))
    moved, pull = np.zeros_like(x), np.zeros_like(x)
    best, least, reach = x.copy(), np.full(len(x), np.inf), reach.copy()
    for left in range(steps, -1, -1):
        if left:
            values, gradients = fit.model.linearise(x)
            gradients[:, :size] *= scale[:, None]
        else:
            values = fit.model.predict(x)
        values[:, :size] = (values[:, :size] - aims) * scale
        _keep_best(x, values, size, low, high, moved, reach, best, least)
        if left:
            _step(x, values, gradients, size, low, high, box, reach, rate, multipliers, moved, pull)
    return best


def make_feasible(fit: Fit, x: Matrix, setup: Setup, first_movers: Mask | None = None) -> Matrix:
    """Moves real variables the least that makes the model's constraints hold.

    The first of two steps moves only each row's `first_movers`, which leaves the others on their ridges.
    """
    if not len(fit.low):
        return x
    return _pull_within(fit, x, *_with_margin(fit, len(x), setup.rng), setup, [first_movers, None])


def keep_on_border(fit: Fit, x: Matrix, parents: Matrix, setup: Setup, movers: Mask) -> Matrix:
    """Moves each row's `movers` so that the constraints that bound its parent bind it too."""
    if not len(fit.low):
        return x
    low, high = _with_margin(fit, len(x), setup.rng)
    before = fit.model.predict(parents)[:, fit.objectives :]
    is_binding = (np.abs(before - fit.high) < _ON_BORDER) & np.isinf(fit.low)
    return _pull_within(fit, x, np.where(is_binding, np.minimum(before, high), low), high, setup, [movers])


def _pull_within(
    fit: Fit, x: Matrix, low: Matrix, high: Matrix, setup: Setup, steps: list[Mask | None]
) -> Matrix:
    """A Newton step on the constraints for each of `steps`, which may name the variables that move."""
    size = fit.objectives
    expected = fit.model.predict(x)[:, size:]
    rows = np.flatnonzero(((expected < low) | (expected > high)).any(axis=1))
    if not len(rows):
        return x
    some, low, high = x[rows], low[rows], high[rows]
    box = _box(setup, setup.space.is_discrete, x.shape[1])
    for movers in steps:
        values, gradients = fit.model.linearise(some)
        slopes = np.ascontiguousarray(gradients[:, size:])
        if movers is not None:
            slopes *= movers[rows, None]
        limits, rate, multipliers = values[:, size:].copy(), np.ones(len(rows)), np.zeros(low.shape)
        moved, pull = np.zeros_like(some), np.zeros_like(some)
        _step(some, limits, slopes, 0, low, high, box, rate / 2, rate, multipliers, moved, pull)
    x = x.copy()
    x[rows] = some
    return x


def _with_margin(fit: Fit, count: int, rng: np.random.Generator) -> tuple[Matrix, Matrix]:
    """Limits that leave room for the model's error: some points play safe and some go close."""
    margin = np.minimum(fit.error * rng.exponential(1.0, (count, 1)) + 1e-9, (fit.high - fit.low) / 2)
    return fit.low + margin, fit.high - margin


def _box(setup: Setup, is_frozen: Mask, columns: int) -> Matrix:
    """(2, columns): the bounds, which are equal where a column must not move."""
    box, space = np.zeros((2, columns)), setup.space
    box[:, : space.size] = np.where(is_frozen, 0.0, [space.low, space.high])
    return box


@kernel(MATRIX, MATRIX, INT, MATRIX, MATRIX, MATRIX, VECTOR, MATRIX, VECTOR)
def _keep_best(
    x: Matrix,
    values: Matrix,
    size: int,
    low: Matrix,
    high: Matrix,
    moved: Matrix,
    reach: Vector,
    best: Matrix,
    least: Vector,
) -> None:
    """Records the rows that have improved, and shortens the reach of those that overshot."""
    for row in range(len(x)):
        merit = values[row, :size].max() + _LEAST_WEIGHT * values[row, :size].sum()
        for k in range(low.shape[1]):
            value = values[row, size + k]
            merit += _PENALTY * max(value - high[row, k], low[row, k] - value, 0.0)
        if merit < least[row]:
            best[row], least[row] = x[row], merit
        else:
            reach[row] = 0.6 * np.sqrt(np.sum(moved[row] ** 2))


@kernel(MATRIX, VECTOR, INT, VECTOR, VECTOR, VECTOR)
def _solve_dual(
    gram: Matrix, values: Vector, size: int, low: Vector, high: Vector, multipliers: Vector
) -> None:
    """Coordinate ascent. The first `size` multipliers share a sum of 1; the rest belong to constraints."""
    count = len(gram)
    for sweep in range(1 if count == size <= 2 else _SWEEPS):
        for i in range(count):
            j = (i + 1 + sweep % max(size - 1, 1)) % max(size, 1)  # an objective trades weight with this one
            # Function i after the step that the multipliers now give.
            change = values[i] - (values[j] if i < size else 0.0)
            for k in range(count):
                change -= (gram[i, k] - (gram[j, k] if i < size else 0.0)) * multipliers[k]
            if i < size:
                shift = change / (gram[i, i] + gram[j, j] - 2 * gram[i, j] + _TINY)
                shift = min(max(shift, _LEAST_WEIGHT - multipliers[i]), multipliers[j] - _LEAST_WEIGHT)
                multipliers[i] += shift
                multipliers[j] -= shift
            else:
                alone = change + gram[i, i] * multipliers[i]
                excess = alone - min(max(alone, low[i - size]), high[i - size])
                multipliers[i] = excess / gram[i, i] if gram[i, i] > _TINY else 0.0


@kernel(MATRIX, MATRIX, _GRADIENTS, INT, MATRIX, MATRIX, MATRIX, VECTOR, VECTOR, MATRIX, MATRIX, MATRIX)
def _step(
    x: Matrix,
    values: Matrix,
    gradients: Matrix,
    size: int,
    low: Matrix,
    high: Matrix,
    box: Matrix,
    reach: Vector,
    rate: Vector,
    multipliers: Matrix,
    moved: Matrix,
    pull: Matrix,
) -> None:
    """For each row d: min max(objective slopes . d) + |d|^2 / (2 rate), with low <= slopes . d <= high.

    `moved` and `pull` are the last step and the combined gradient behind it. The rate is the inverse of the
    curvature along that step (Barzilai and Borwein). All but the inputs are updated in place.
    """
    count, columns = gradients.shape[1:]
    gram, is_free = np.empty((count, count)), np.empty(columns, np.bool_)
    for row in range(len(x)):
        slopes, weights, point, step = gradients[row], multipliers[row], x[row], moved[row]
        if rate[row] == 0:
            weights[:size] = 1 / size
            rate[row] = 3 * reach[row] / (np.sqrt(np.sum(slopes[:size] ** 2)) + _TINY)
        elif size:
            bend, square = 0.0, 0.0
            for c in range(columns):
                now = 0.0
                for i in range(count):
                    now += weights[i] * slopes[i, c]
                bend += (now - pull[row, c]) * step[c]
                square += step[c] ** 2
            rate[row] = min(square / bend, 10 * rate[row]) if bend > _TINY else 4 * rate[row]
        for c in range(columns):
            is_free[c] = box[0, c] < box[1, c]
        length = 0.0
        for _ in range(_PASSES):
            for i in range(count):
                for j in range(i + 1):
                    total = 0.0
                    for c in range(columns):
                        total += is_free[c] * slopes[i, c] * slopes[j, c]
                    gram[i, j] = gram[j, i] = rate[row] * total
            _solve_dual(gram, values[row], size, low[row], high[row], weights)
            length, is_settled = 0.0, True
            for c in range(columns):
                total = 0.0
                for i in range(count):
                    total += weights[i] * slopes[i, c]
                pull[row, c], step[c] = total, -rate[row] * total * is_free[c]
                if (step[c] < 0 and point[c] <= box[0, c]) or (step[c] > 0 and point[c] >= box[1, c]):
                    is_free[c], is_settled, step[c] = False, False, 0.0
                length += step[c] ** 2
            length = np.sqrt(length)
            if is_settled:
                if length <= 1.2 * reach[row] or not size:
                    break
                rate[row] *= max(reach[row] / length, 0.01)
        shrink = min(1.0, reach[row] / (length + _TINY))
        for c in range(columns):
            if is_free[c]:
                target = min(max(point[c] + shrink * step[c], box[0, c]), box[1, c])
                step[c], point[c] = target - point[c], target
