"""The points that the search goes on from."""

import math
from dataclasses import dataclass

import numpy as np

from dmo_service.engine.advantage import advantage_over, lead_over, most_telling
from dmo_service.engine.arrays import Indices, Matrix, Vector
from dmo_service.engine.compiled import FLOAT, INDICES, INT, MATRIX, kernel
from dmo_service.engine.frame import Frame, find_front
from dmo_service.engine.optimizers.auto.neighbours import narrow_gaps
from dmo_service.engine.points import Points
from dmo_service.engine.state import record

# In sizes: the most leaders, the niches along a curve and on a surface, and the fewest members.
_LEADERS, _CURVE_NICHES, _SURFACE_NICHES, _FEWEST = 1.2, 0.5, 0.25, 0.25
# Places are directions as seen from this far behind the ideal point, which spreads out a convex front's ends.
_SETBACK = 0.3
# The frame is at most this many times the front, or one penalty value could set the units for days.
_WIDEST = 50


@record
@dataclass(frozen=True)
class Elite:
    """The front; stand-ins, the best points wherever it has a hole; and infeasible points ahead of it."""

    points: Points
    leading: int
    standing: int
    """The first `leading` points are the front, and the first `standing` include the stand-ins."""
    frame: Frame
    columns: Matrix
    """(m, points): the objectives in the frame."""
    places: Matrix
    """(m, points): where along the front each point lies, however far behind it is."""
    lag: Vector
    """How far each is behind the front."""
    radius: float
    """Of a niche, between places."""

    @staticmethod
    def of(points: Points, size: int, least_span: Vector) -> "Elite":
        is_feasible = points.violation == 0
        feasible = np.flatnonzero(is_feasible)
        front, frame = find_front(points.best_available().objectives, points.objectives)
        frame = Frame(frame.origin, least_span.clip(frame.span, _WIDEST * frame.span))
        columns = frame.columns(points.objectives)
        places, radius = places_of(columns), _niche_radius(size, len(columns))
        lag = np.zeros(len(points))
        if len(feasible):
            leaders, most = feasible[front], int(_LEADERS * size)
            if len(leaders) > most:
                leaders = leaders[most_telling(columns.take(leaders, axis=1), most)]
            lag = np.maximum(-lead_over(columns, columns.take(leaders, axis=1)), 0)
            rows = _fill_holes(places, leaders, feasible[np.argsort(lag[feasible])], radius, size)
        else:
            leaders = rows = points.violation.argmin(0, keepdims=True)
        standing = len(rows)
        if len(feasible) < len(points):
            ahead = np.flatnonzero(~is_feasible & (lag == 0))
            ahead = ahead[np.argsort(points.violation[ahead])]
            rows = np.concatenate([rows, _fill_holes(places, leaders, ahead, radius, size)[len(leaders) :]])
        if len(rows) < (fewest := int(_FEWEST * size) + 2):
            is_out = np.ones(len(points), bool)
            is_out[rows] = False
            rows = np.concatenate([rows, np.lexsort([lag, points.violation, is_out])[len(rows) : fewest]])
        columns, places = columns.take(rows, axis=1), places.take(rows, axis=1)
        return Elite(points[rows], len(leaders), standing, frame, columns, places, lag[rows], radius)

    @property
    def is_feasible(self) -> bool:
        return bool(self.points.violation[0] == 0)

    def advantage(self, objectives: Matrix) -> Vector:
        """What each row would add to the front."""
        return advantage_over(self.frame.columns(objectives), self.columns[:, : self.leading].copy())

    def lag_of(self, objectives: Matrix) -> Vector:
        return np.maximum(
            -lead_over(self.frame.columns(objectives), self.columns[:, : self.leading].copy()), 0
        )

    def closest(self, objectives: Matrix) -> Indices:
        """For each row, the member at the nearest place."""
        places = places_of(self.frame.columns(objectives))
        return (np.square(self.places).sum(axis=0) - 2 * places.T @ self.places).argmin(axis=1)


def _niche_radius(size: int, m: int) -> float:
    """About the spacing of a lattice on the simplex that has one point for each niche."""
    niches = size * (_CURVE_NICHES if m < 3 else _SURFACE_NICHES)
    return math.sqrt(2) / max((niches * math.factorial(m - 1)) ** (1 / max(m - 1, 1)) - m / 2, 1)


@kernel(MATRIX)
def places_of(columns: Matrix) -> Matrix:
    m, count = columns.shape
    places = np.empty((m, count))
    for i in range(count):
        largest, total = 1.0, 0.0
        for j in range(m):
            largest = max(largest, columns[j, i])
        for j in range(m):
            places[j, i] = max(columns[j, i], 0.0) / largest + _SETBACK
            total += places[j, i]
        for j in range(m):
            places[j, i] *= (1 + m * _SETBACK) / total
    return places


@kernel(MATRIX, INDICES, INDICES, FLOAT, INT)
def _fill_holes(places: Matrix, taken: Indices, waiting: Indices, radius: float, most: int) -> Indices:
    """`taken`, and then in order up to `most` of `waiting` that have nobody within `radius`."""
    rows, count = np.concatenate((taken, waiting)), 0
    gap, squares = np.full(places.shape[1], np.inf), np.empty(places.shape[1])
    for turn in range(len(rows)):
        row = rows[turn]
        if turn < len(taken) or (gap[row] > radius**2 and count < len(taken) + most):
            rows[count] = row
            count += 1
            narrow_gaps(gap, places, row, squares)
    return rows[:count]
