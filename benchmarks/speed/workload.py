"""The work that every speed benchmark times: generations on an objective that costs next to nothing."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median

import numpy as np

from dmo_client import Client, Minimize, Problem, Real
from dmo_client.wire import Array
from dmo_service.engine.settings import Settings
from dmo_service.engine.tracker import Tracker

Run = Callable[[], object]
"""Does `Size.generations` generations, from a random population. Whatever can be set up before has been."""


@dataclass(frozen=True)
class Size:
    population: int = 100
    variables: int = 20
    objectives: int = 2
    generations: int = 100

    @property
    def problem(self) -> Problem:
        return Problem(
            [Real(f"x{column}", 0, 1) for column in range(self.variables)],
            [Minimize(f"f{column}") for column in range(self.objectives)],
        )

    def evaluate(self, x: Array) -> Array:
        """Squared distances to the first corners of the cube, up to a constant."""
        corners = np.arange(self.objectives) % self.variables
        return np.einsum("ij,ij->i", x, x)[:, None] - 2 * x[:, corners]


def engine(size: Size, optimizer: str) -> Run:
    predictor = "auto" if optimizer == "auto" else "keep"
    settings = Settings(optimizer=optimizer, predictor=predictor, population=size.population, seed=1)
    tracker = Tracker(size.problem, settings)

    def run() -> None:
        batch = tracker.change()
        for _ in range(size.generations):
            batch = tracker.tell(batch.id, size.evaluate(batch.x))

    return run


def through(client: Client, size: Size, optimizer: str) -> Run:
    predictor = "auto" if optimizer == "auto" else "keep"
    name = f"{optimizer}-{time.monotonic_ns()}"
    tracker = client.open(
        name, size.problem, optimizer=optimizer, predictor=predictor, population=size.population, seed=1
    )

    def run() -> None:
        batch = tracker.change()
        for _ in range(size.generations):
            batch = tracker.tell(batch, size.evaluate(batch.x))

    return run


def milliseconds(
    contenders: Mapping[str, Callable[[], Run]],
    generations: int,
    rounds: int,
    clock: Callable[[], float] = time.process_time,
) -> dict[str, float]:
    """Each one's median time per generation. They take turns, so that a busy spell slows them all."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, prepare in contenders.items():
            run = prepare()
            started = clock()
            run()
            times[name].append(1e3 * (clock() - started) / generations)
    return {name: median(taken) for name, taken in times.items()}
