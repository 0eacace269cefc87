"""The points that the search goes on from."""

from dataclasses import dataclass

import numpy as np

from dmo_service.engine.advantage import advantage_over, most_telling, pick_greedily
from dmo_service.engine.arrays import Indices, Matrix, Vector
from dmo_service.engine.frame import Frame, find_front
from dmo_service.engine.points import Points
from dmo_service.engine.state import record


@record
@dataclass(frozen=True)
class Elite:
    """The best points, in order of what each adds to those before it."""

    points: Points
    leading: int
    """How many are on the front. While nothing is feasible, the least violating point leads alone."""
    standing: int
    """Those, and after them the dominated points that stand in for the front where it has holes."""
    frame: Frame
    columns: Matrix
    """(m, points): the scaled objectives."""

    @staticmethod
    def of(points: Points, fewest: int, most: int) -> "Elite":
        """Up to `most` lead. The next best fill up to `fewest`, so that a tiny front is not all there is."""
        feasible = np.flatnonzero(points.violation == 0)
        front, frame = find_front(points.best_available().objectives)
        columns = frame.columns(points.objectives)
        rows = feasible[front] if len(feasible) else points.violation.argmin(0, keepdims=True)
        rows = rows[most_telling(columns.take(rows, axis=1), min(len(rows), most))]
        leading = len(rows)
        behind = np.setdiff1d(feasible, feasible[front] if len(feasible) else feasible, assume_unique=True)
        if len(behind):
            rows = np.concatenate(
                [
                    rows,
                    behind[_stand_ins(columns.take(behind, axis=1), columns.take(rows, axis=1), most // 6)],
                ]
            )
        standing = len(rows)
        if standing < fewest:
            lag = -advantage_over(columns, columns.take(rows, axis=1), True)
            is_out = np.ones(len(points), bool)
            is_out[rows] = False
            rows = np.concatenate([rows, np.lexsort([lag, points.violation, is_out])[standing:fewest]])
        return Elite(points[rows], leading, standing, frame, columns.take(rows, axis=1))

    @property
    def joined(self) -> Matrix:
        """Each point's variables and then its objectives, so that one step moves both."""
        return np.concatenate([self.points.x, self.points.objectives], axis=1)

    @property
    def is_feasible(self) -> bool:
        return bool(self.points.violation[0] == 0)

    def advantage(self, objectives: Matrix) -> Vector:
        """What each row would add to the front and its stand-ins."""
        return advantage_over(self.frame.columns(objectives), self.columns[:, : self.standing].copy(), True)

    def lag(self, objectives: Matrix) -> Vector:
        """How far each row is behind the front."""
        front = self.columns[:, : self.leading].copy()
        return np.maximum(-advantage_over(self.frame.columns(objectives), front, False), 0)

    def gains(self, points: Points) -> Vector:
        """How much each result improves on the elite, from 0 to 1."""
        if not self.is_feasible:
            return np.maximum(1 - points.violation / self.points.violation[0], 0)
        return self.advantage(points.objectives).clip(0, 1) * (points.violation == 0)


def _stand_ins(behind: Matrix, front: Matrix, most: int) -> Indices:
    """Dominated points that lag by little and have no neighbour on the front."""
    advantage = advantage_over(behind, front, True)
    rows = np.flatnonzero(advantage > 0.001)
    count = min(len(rows), most)
    return rows[
        pick_greedily(
            behind.take(rows, axis=1), advantage[rows], np.zeros_like(rows), np.array([count]), count, True
        )
    ]
