"""How tracking is going, as far as that can be told without knowing the true front."""

import math

import numpy as np

from dmo_service.engine.archive import Archive
from dmo_service.engine.arrays import Vector
from dmo_service.engine.frame import find_front
from dmo_service.engine.points import NO_SLOT, Candidates, Points
from dmo_service.engine.predictors.base import Lesson
from dmo_service.engine.scale import median
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful

_UNUSUAL = 5.0  # as a factor
_FEW_POINTS = 4  # and a front has no extent to speak of
_RATE = 0.3
_LONGEST_WAIT = 10  # populations


class Health(Stateful):
    """Counts the current environment's results, and judges the last prediction."""

    saved = (
        *("evaluations", "failed", "feasible", "total_evaluations", "prediction_error", "is_lost"),
        *("_usual", "_shape", "_previous", "_next_look"),
    )

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.total_evaluations = 0
        self.prediction_error: float | None = None
        self.evaluations = 0
        # Logarithms of the number of points on the front, and of its extent in each objective.
        self._usual: Vector | None = None
        self._shape: Vector | None = None
        self._previous: Vector | None = None
        self.start()

    def start(self) -> None:
        if self._shape is not None:
            self._usual = self._updated_usual(self._shape)
        self._shape = None
        # A front is judged once it has had half as many results as the last one got.
        population = self._setup.population
        self._next_look = min(max(self.evaluations // 2, population), _LONGEST_WAIT * population)
        self.evaluations = self.failed = self.feasible = 0
        self.is_lost = False

    @property
    def has_results(self) -> bool:
        return self.evaluations > self.failed

    def observe(self, points: Points, failed: int) -> None:
        self.evaluations += len(points) + failed
        self.total_evaluations += len(points) + failed
        self.failed += failed
        self.feasible += len(points) - int(np.count_nonzero(points.violation))
        if not self.feasible:
            self.is_lost = self.evaluations >= self._setup.population

    def look_at(self, archive: Archive) -> None:
        """A front seems lost if it has far fewer points than usual, or a very different extent.

        A search that has lost it is left with one end, or with points so far off that they lie far apart.
        """
        if not self.feasible or (self.evaluations < self._next_look and not self.is_lost):
            return
        rows, frame = find_front(archive.objectives())
        self._shape = np.log([min(len(rows), self._setup.population), *frame.span])
        self._next_look = 4 * self.evaluations
        self.is_lost = False
        if self._usual is not None and self._usual[0] > math.log(_FEW_POINTS):
            change = self._shape - self._usual
            self.is_lost = bool(max(-change[0], *np.abs(change[1:])) > math.log(_UNUSUAL))

    def _updated_usual(self, shape: Vector) -> Vector:
        """One wild environment must not move it far. A second like it is taken for the new normal."""
        limit, before, self._previous = math.log(_UNUSUAL), self._previous, shape
        if self._usual is None or before is None:
            return shape
        change = shape - self._usual
        is_lasting = (np.abs(change) > limit) & (np.abs(shape - before) < limit)
        is_lasting[0] = False  # but too few points never are
        return np.where(is_lasting, shape, self._usual + _RATE * change.clip(-limit, limit))

    def learn(self, lesson: Lesson, predicted: Candidates) -> None:
        """The error is a slot's median distance from its prediction, over the cube's diagonal."""
        predicted = predicted[predicted.slot != NO_SLOT]
        if len(predicted):
            moved = lesson.population.x[predicted.slot] - predicted.x
            self.prediction_error = float(
                median(np.sqrt(np.einsum("ij,ij->i", moved, moved) / moved.shape[1]))
            )
