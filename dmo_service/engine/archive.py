"""The best points of one environment, from which its front is reported."""

from dataclasses import dataclass

import numpy as np

from dmo_service.engine.arrays import Matrix
from dmo_service.engine.dominance import is_nondominated
from dmo_service.engine.points import Points
from dmo_service.engine.scale import capped
from dmo_service.engine.state import Stateful
from dmo_service.engine.thinning import thin

# Capacities, in populations. Thinning well needs several times more points than it keeps.
_THINNED_TO, _KEPT, _COMPACT_AT = 6, 8, 14
_MOST_PARTS = 64


@dataclass(frozen=True)
class Front:
    """Feasible, non-dominated points of one environment, exactly as the user gave them."""

    x: Matrix
    objectives: Matrix
    constraints: Matrix


class Archive(Stateful):
    """Collects feasible points, and sorts them out only when it has many or somebody looks."""

    saved = ("_parts", "_count")

    def __init__(self, population: int, no_points: Points) -> None:
        self._population = population
        self._no_points = no_points
        self.clear()

    def clear(self) -> None:
        self._parts = [self._no_points]
        self._count = 0

    def add(self, feasible: Points) -> None:
        self._parts.append(feasible)
        self._count += len(feasible)
        if self._count > _COMPACT_AT * self._population or len(self._parts) > _MOST_PARTS:
            points = self.kept()
            points = points[is_nondominated(points.objectives)]
            if len(points) > _KEPT * self._population:
                points = _thinned(points, _THINNED_TO * self._population)
            self._parts, self._count = [points], len(points)

    def kept(self) -> Points:
        """The latest feasible points, and the best of those before."""
        return Points.join(self._parts)

    def objectives(self) -> Matrix:
        """Of all that is held, dominated or not."""
        return capped(np.concatenate([part.objectives for part in self._parts]))

    def front(self) -> Points:
        """At most one population of evenly spread points, in order of the first objective."""
        best = _thinned(self.kept(), self._population)
        return best[np.argsort(best.objectives[:, 0], kind="stable")]


def _thinned(points: Points, count: int) -> Points:
    if not len(points):
        return points
    return points[thin(capped(points.objectives), count)]
