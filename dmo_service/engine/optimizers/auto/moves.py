"""Ways of making new points from the elite."""

import numpy as np

from dmo_service.engine.arrays import Indices, Matrix, Vector
from dmo_service.engine.compiled import FLOAT, GENERATOR, INDICES, INT, MATRIX, VECTOR, kernel
from dmo_service.engine.optimizers.auto.elite import Elite
from dmo_service.engine.space import SearchSpace

Generator = np.random.Generator


def blend(elite: Elite, count: int, rng: Generator) -> Matrix:
    """A point on the line through two neighbours: mostly between them, to fill a gap."""
    x, rows = elite.joined, _parents(elite, count, rng)
    others = _neighbours(elite.columns, rows, 20, rng)
    return x[rows] + rng.uniform(-0.3, 0.8, (count, 1)) * (x[others] - x[rows])


def smooth(elite: Elite, count: int, rng: Generator) -> Matrix:
    """A point on a plane fitted to part of the Pareto set, free of the error that each point has alone."""
    return _on_planes(elite, _parents(elite, count, rng), 0.4 * rng.standard_normal(count), rng)


def extend(elite: Elite, count: int, rng: Generator) -> Matrix:
    """The same past an end of the front, or past the edge of a gap in it."""
    ends = elite.columns[:, : elite.leading].argmin(axis=1)
    rows = (elite.leading * rng.random(count) ** 4).astype(np.int64)
    rows = np.where(rng.random(count) < 0.6, ends[rng.integers(len(ends), size=count)], rows)
    return _on_planes(elite, rows, rng.exponential(0.7, count), rng)


def _on_planes(elite: Elite, rows: Indices, outwards: Vector, rng: Generator) -> Matrix:
    sizes = (len(elite.columns) * 2 * 8 ** rng.random(len(rows))).astype(np.int64)
    return _regress(np.ascontiguousarray(elite.columns.T), elite.joined, rows, sizes, outwards, 0.03, rng)


def slide(elite: Elite, gradients: Matrix, count: int, rng: Generator) -> Matrix:
    """A step that trades objectives against each other. `gradients` are those at the first rows of `x`."""
    rows = rng.integers(len(gradients), size=count)
    slopes = gradients[rows] / elite.frame.span[:, None]
    slopes /= np.linalg.norm(slopes, axis=2, keepdims=True) + 1e-300
    step = np.einsum("ij,ijk->ik", rng.standard_normal(slopes.shape[:2]), slopes)
    length = 10 ** rng.uniform(-1.7, -0.2, (count, 1))
    step *= length / (np.linalg.norm(step, axis=1, keepdims=True) + 1e-300)
    return elite.joined[rows] + np.concatenate([step, np.einsum("ijk,ik->ij", gradients[rows], step)], axis=1)


def differ(elite: Elite, count: int, rng: Generator) -> Matrix:
    """Differential evolution among neighbours, in all variables or in a few."""
    x, rows = elite.points.x, _parents(elite, count, rng)
    step = x[_neighbours(elite.columns, rows, 8, rng)] - x[_neighbours(elite.columns, rows, 3, rng)]
    is_whole = rng.random((count, 1)) < 0.5
    return x[rows] + np.where(is_whole, 0.5, rng.random(step.shape) < 0.3) * step


def probe(elite: Elite, count: int, rng: Generator) -> Matrix:
    """A step of any size in any direction. It shows the model the slopes across the Pareto set."""
    x = elite.points.x[_parents(elite, count, rng)]
    return x + 10 ** rng.uniform(-2.5, -1.0, (count, 1)) * rng.standard_normal(x.shape)


def jump(elite: Elite, count: int, space: SearchSpace, rng: Generator) -> Matrix:
    """One variable drawn afresh, which is how a search leaves a local front."""
    x = elite.points.x[_parents(elite, count, rng)]
    columns = rng.integers(space.size, size=count)
    x[np.arange(count), columns] = space.low[columns] + rng.random(count) * (space.high - space.low)[columns]
    return x


def _parents(elite: Elite, count: int, rng: Generator) -> Indices:
    """Rows, with a leaning towards those that add most to the front."""
    draws, holes = rng.random(count) ** 1.5, elite.standing - elite.leading
    is_hole = rng.random(count) < min(0.4, holes / 40)
    return np.where(is_hole, elite.leading + holes * draws, len(elite.points) * draws).astype(np.int64)


@kernel(MATRIX, INDICES, INT, GENERATOR)
def _neighbours(columns: Matrix, rows: Indices, among: int, rng: Generator) -> Indices:
    """For each row the nearest on the front of `among` random others."""
    nearest = rows.copy()
    for place, row in enumerate(rows):
        least = np.inf
        for _ in range(among):
            other, distance = int(rng.random() * columns.shape[1]), 0.0
            for objective in range(len(columns)):
                distance += (columns[objective, row] - columns[objective, other]) ** 2
            if other != row and distance < least:
                nearest[place], least = other, distance
    return nearest


@kernel(MATRIX, MATRIX, INDICES, INDICES, VECTOR, FLOAT, GENERATOR)
def _regress(
    places: Matrix, x: Matrix, rows: Indices, sizes: Indices, outwards: Vector, ridge: float, rng: Generator
) -> Matrix:
    """For each row, regresses `x` on `places` over its nearest points, and reads that off near the row."""
    total, m = places.shape
    fitted, distance = np.zeros((len(rows), x.shape[1])), np.empty(total)
    for child, row in enumerate(rows):
        size = min(sizes[child], total)
        for other in range(total):
            distance[other] = 0.0
            for j in range(m):
                distance[other] += (places[other, j] - places[row, j]) ** 2
        near = np.argpartition(distance, size - 1)[:size]
        local = places[near]
        mean = local.sum(axis=0) / size
        local -= mean
        away = places[row] - mean - local[int(rng.random() * size)]
        target = places[row] - mean + outwards[child] * away
        moments = local.T @ local
        moments += (ridge * np.trace(moments) + 1e-18) * np.eye(m)
        weights = 1 / size + local @ np.linalg.solve(moments, target)
        for place, other in enumerate(near):
            for column in range(x.shape[1]):
                fitted[child, column] += weights[place] * x[other, column]
    return fitted
