"""Keeping every part of the predicted front alive until it has caught up."""

import numpy as np

from dmo_service.engine.arrays import Indices, Matrix
from dmo_service.engine.optimizers.auto.elite import Elite
from dmo_service.engine.points import Points
from dmo_service.engine.state import Stateful


class Stragglers(Stateful):
    """Predicted points that others dominate. Each descends on its own, and competes only with itself.

    After a change one lucky point may dominate all the rest. Selection alone would then forget where the
    rest of the front was.
    """

    saved = ("points", "_setbacks")

    def __init__(self, no_points: Points) -> None:
        self.points = no_points
        self._setbacks = np.zeros(0, np.int64)

    def adopt(self, points: Points) -> None:
        self.points = Points.join([self.points, points])
        self._setbacks = np.concatenate([self._setbacks, np.zeros(len(points), np.int64)])

    def update(self, children: Points, elite: Elite) -> None:
        """A child takes the place of the straggler with its slot, if it is better."""
        if not len(self.points):
            return
        both = Points.join([self.points, children])
        height = elite.frame.scaled(both.objectives).sum(axis=1)
        child, parent = np.nonzero(children.slot[:, None] == self.points.slot)
        child += len(self.points)
        violation = both.violation
        is_better = np.where(
            violation[child] == violation[parent],
            height[child] < height[parent],
            violation[child] < violation[parent],
        )
        rows = np.arange(len(self.points))
        rows[parent[is_better]] = child[is_better]
        self._setbacks[parent[~is_better]] += 1
        points = both[rows]
        is_behind = (elite.lag(points.objectives) > 0.01) | (points.violation > 0)
        stays = is_behind & (self._setbacks < 3)
        self.points, self._setbacks = points[stays], self._setbacks[stays]

    def starts(self, count: int) -> tuple[Matrix, Indices, Indices]:
        return (
            np.concatenate([self.points.x, self.points.objectives], axis=1)[:count],
            self.points.slot[:count],
            self._setbacks[:count],
        )
