"""The client's side of the demo: what a plant's own code would do."""

import functools
import time
from collections.abc import Iterator
from dataclasses import dataclass

from dmo_client import Client, Front
from dmo_service.problems import Benchmark

FIRST_EVALUATIONS = 5_000
SECONDS_PER_ROW = 900


@dataclass(frozen=True)
class Step:
    front: Front
    prediction_seconds: float
    """From announcing the change to holding the predicted population."""
    front_seconds: float
    """From announcing the change to holding the front."""

    @property
    def load(self) -> float:
        return self.front.context["demand"] - self.front.context["renewables"]

    @property
    def hours(self) -> float:
        return (self.front.time or 0) / 3600


def track(client: Client, plant: Benchmark, changes: int, evaluations: int, pace: float) -> Iterator[Step]:
    tracker = client.open("six-units", plant.problem, seed=1)
    for row in range(changes):
        started = time.perf_counter()
        tracker.change(plant.context(row), time=row * SECONDS_PER_ROW)
        predicted = time.perf_counter()
        evaluate = functools.partial(plant.evaluate, change=row)
        front = tracker.run(evaluate, evaluations if row else FIRST_EVALUATIONS)
        yield Step(front, predicted - started, time.perf_counter() - started)
        time.sleep(max(0.0, started + pace - time.perf_counter()))
