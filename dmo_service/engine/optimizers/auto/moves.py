"""Ways of making new points from the shape of the elite alone."""

from typing import NamedTuple

import numpy as np

from dmo_service.engine.arrays import Indices, Matrix
from dmo_service.engine.optimizers.auto.elite import Elite
from dmo_service.engine.optimizers.auto.neighbours import lopsidedness, nearest, regress, roomiest
from dmo_service.engine.space import SearchSpace

_NEIGHBOURS_PER_OBJECTIVE = 8
_INFEASIBLE_WEIGHT = 0.5
_SPOTS_PER_FILL = 4
_STAND_IN_WORTH = 0.1
_SMOOTH_SCATTER, _EXTEND_REACH, _EXTEND_SCATTER = 0.3, 1.0, 1.2
_END_SHARE = 0.4
_FAR_SHARE, _CHOSEN_SHARE = 0.3, 0.3
_MINUTE = 0.1


class Brood(NamedTuple):
    parents: Indices
    """Rows of the elite."""
    x: Matrix


class Moves:
    def __init__(self, elite: Elite, rng: np.random.Generator) -> None:
        self.elite, self.rng, self.x = elite, rng, elite.points.x
        m = len(elite.places)
        self._near, apart = nearest(
            elite.places, elite.places[0].argsort(), min(len(self.x), _NEIGHBOURS_PER_OBJECTIVE * m + 1)
        )
        room = np.minimum(apart[:, min(m, len(self.x) - 1)], 1.5 * elite.radius) + 0.05 * elite.radius
        weights = room ** min(m - 1, 2)
        weights[elite.standing :] *= _INFEASIBLE_WEIGHT
        self._cumulative = weights.cumsum()

    def parents(self, count: int) -> Indices:
        """Evenly over the front, crowded or not."""
        marks = (np.arange(count) + self.rng.random()) * (self._cumulative[-1] / max(count, 1))
        return self._cumulative[:-1].searchsorted(marks)

    def neighbours(self, rows: Indices, among: int = 1000, bias: float = 1.0) -> Indices:
        """For each row one of its nearest others. A `bias` above 1 favours the closest."""
        others = self._near.shape[1] - 1
        ranks = (self.rng.random(len(rows)) ** bias * min(among, others)).astype(np.int64)
        return self._near[rows, ranks + (others > 0)]

    def fill(self, count: int) -> Brood:
        """Points between neighbours, in the widest gaps."""
        elite, rows = self.elite, self.parents(_SPOTS_PER_FILL * count)
        others, shares = self.neighbours(rows, bias=2), self.rng.uniform(0.1, 0.7, len(rows))
        spots = (1 - shares) * elite.columns.take(rows, axis=1) + shares * elite.columns.take(others, axis=1)
        worth = np.where(np.maximum(rows, others) < elite.leading, 1.0, _STAND_IN_WORTH)
        best = roomiest(spots, elite.columns, self._near, rows, worth, count)
        return Brood(rows[best], _between(self.x[rows[best]], self.x[others[best]], shares[best, None]))

    def smooth(self, count: int) -> Brood:
        """Points on the local plane through the elite, where the members' errors cancel."""
        return Brood(*self.on_planes(count, 0)[:2])

    def extend(self, count: int) -> Brood:
        """Past an end of the front, or past the edge of a gap in it."""
        return Brood(*self.on_planes(0, count)[:2])

    def on_planes(self, smoothed: int, extended: int) -> tuple[Indices, Matrix, Matrix]:
        """Parents, points, and the objectives that the planes expect of them."""
        elite, rng, size = self.elite, self.rng, self.x.shape[1]
        rows, outwards = self.parents(smoothed), rng.normal(0, _SMOOTH_SCATTER, smoothed)
        if extended:
            rows = np.concatenate([rows, self._edges(extended)])
            outwards = np.concatenate([outwards, _EXTEND_REACH * rng.lognormal(0, _EXTEND_SCATTER, extended)])
        least, most = 2 * len(elite.places), self._near.shape[1]
        sizes = np.minimum(least * (1.3 * most / least) ** rng.random(len(rows)), most).astype(np.int64)
        pivots = (rng.random(len(rows)) * sizes).astype(np.int64)
        joined = np.concatenate([self.x, elite.points.objectives], axis=1)
        fitted = regress(elite.places, joined, self._near, rows, sizes, pivots, outwards)
        return rows, fitted[:, :size], fitted[:, size:]

    def _edges(self, count: int) -> Indices:
        """The best in some objective, and members whose neighbours all lie to one side."""
        ends = self.elite.columns[:, : self.elite.leading].argmin(axis=1)
        cumulative = lopsidedness(self.elite.places, self._near).cumsum()
        rows = cumulative[:-1].searchsorted(cumulative[-1] * self.rng.random(count))
        at_ends = int(_END_SHARE * count + self.rng.random())
        rows[:at_ends] = ends[(len(ends) * self.rng.random(at_ends)).astype(np.int64)]
        return rows

    def differ(self, count: int, space: SearchSpace) -> Brood:
        """Differential evolution in all variables or in a few, or a few values taken from another member."""
        x, rows, rng = self.x, self.parents(count), self.rng
        anyone = rng.integers(len(x), size=count)
        step = (
            x[self.neighbours(rows)]
            - x[np.where(rng.random(count) < _FAR_SHARE, anyone, self.neighbours(rows))]
        )
        kind, is_chosen = rng.integers(3, size=(count, 1)), rng.random(step.shape) < _CHOSEN_SHARE
        is_copied = (kind == 2) | space.is_choice  # nothing lies between two labels
        step = np.where(is_copied, is_chosen * (x[anyone] - x[rows]), np.where(kind, is_chosen, 0.5) * step)
        return Brood(rows, x[rows] + step)

    def jump(self, count: int, space: SearchSpace) -> Brood:
        """One variable drawn afresh, which is how a search leaves a local front."""
        rows, rng = self._edges(count), self.rng
        x = self.x[rows]
        columns = rng.integers(space.size, size=count)
        x[np.arange(count), columns] = (
            space.low[columns] + rng.random(count) * (space.high - space.low)[columns]
        )
        return Brood(rows, x)


def _between(a: Matrix, b: Matrix, shares: Matrix) -> Matrix:
    """On a straight line; but by orders of magnitude where one value is near 0, and the other far nearer."""
    x, larger = a + shares * (b - a), np.maximum(a, b)
    is_minute = (larger < _MINUTE) & (np.minimum(a, b) < _MINUTE * larger)
    if is_minute.any():
        instead_of_zero = np.maximum(larger**3, 1e-300)
        a, b = np.where(a > 0, a, instead_of_zero), np.where(b > 0, b, instead_of_zero)
        np.copyto(x, a ** (1 - shares) * b**shares, where=is_minute)
    return x
