"""The work that every speed benchmark times: generations on an objective that costs next to nothing."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Any

import numpy as np
import psutil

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

    def __str__(self) -> str:
        return f"{self.population:,} x {self.variables:,}, {self.objectives} objectives"

    @property
    def problem(self) -> Problem:
        return Problem(
            [Real(f"x{column}", 0, 1) for column in range(self.variables)],
            [Minimize(f"f{column}") for column in range(self.objectives)],
        )

    def settings(self, optimizer: str) -> dict[str, Any]:
        predictor = "auto" if optimizer == "auto" else "keep"
        return {"optimizer": optimizer, "predictor": predictor, "population": self.population, "seed": 1}

    def evaluate(self, x: Array) -> Array:
        """Squared distances to the first corners of the cube, up to a constant."""
        return np.vecdot(x, x)[:, None] - x @ self._twice_the_corners

    @cached_property
    def _twice_the_corners(self) -> Array:
        return 2 * np.eye(self.variables)[:, np.arange(self.objectives) % self.variables]


def engine(size: Size, optimizer: str) -> Run:
    tracker = Tracker(size.problem, Settings(**size.settings(optimizer)))

    def run() -> None:
        batch = tracker.change()
        for _ in range(size.generations):
            batch = tracker.tell(batch.id, size.evaluate(batch.x))

    return run


def through(client: Client, size: Size, optimizer: str) -> Run:
    tracker = client.open(f"{optimizer}-{time.monotonic_ns()}", size.problem, **size.settings(optimizer))
    tracker.front()  # loads it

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


class CpuMeter:
    """Adds up the CPU time that some processes use inside its `with` blocks."""

    def __init__(self, processes: Iterable[psutil.Process]) -> None:
        self._pids = [process.pid for process in processes]
        self.seconds = 0.0

    def __enter__(self) -> None:
        self._before = self._read()

    def __exit__(self, *_: object) -> None:
        self.seconds += sum(now - self._before[pid] for pid, now in self._read().items())

    def _read(self) -> dict[int, float]:
        readings = {}
        for pid in self._pids:
            with suppress(OSError):  # it has ended
                # Linux's CPU clock of that process. The figures in /proc move in steps of 10 ms.
                readings[pid] = time.clock_gettime(~pid << 3 | 2)
        return readings


def print_row(*cells: object) -> None:
    """Of a Markdown table, with numbers to three digits."""
    texts = (f"{float(f'{cell:.3g}'):,g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
