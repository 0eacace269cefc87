"""How tracking is going, as far as that can be told without knowing the true front."""

import numpy as np

from dmo_service.engine.points import NO_SLOT, Candidates, Points
from dmo_service.engine.predictors.base import Lesson
from dmo_service.engine.setup import Setup
from dmo_service.engine.state import Stateful


class Health(Stateful):
    """Counts the current environment's results, and judges the last prediction."""

    saved = ("evaluations", "failed", "feasible", "total_evaluations", "prediction_error", "is_lost")

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.total_evaluations = 0
        self.prediction_error: float | None = None
        self.start()

    def start(self) -> None:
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
        self.is_lost = self.evaluations >= self._setup.population and not self.feasible

    def learn(self, lesson: Lesson, predicted: Candidates) -> None:
        """The error is a slot's median distance from its prediction, over the cube's diagonal."""
        predicted = predicted[predicted.slot != NO_SLOT]
        if len(predicted):
            moved = lesson.population.x[predicted.slot] - predicted.x
            self.prediction_error = float(np.median(np.sqrt(np.mean(moved**2, axis=1))))
