"""One method on one problem with one seed.

result = run(Run(problem="DF1", method="moead+kalman", seed=1))
print(result.mean(), result.series["igd"], result.evaluations)
"""

import time
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt

from dmo_service.bench.indicators import Indicator, measure
from dmo_service.bench.notation import benchmark_of, methods_of
from dmo_service.engine.settings import Settings
from dmo_service.engine.tracker import Batch, Tracker
from dmo_service.problems import Benchmark, attained
from dmo_service.problems.benchmark import Array
from dmo_service.problems.scoring import comparable, is_feasible

_FRONTS_KEPT = 4


class Protocol(BaseModel):
    """What all runs of an experiment share. The defaults are those of the CEC 2018 competition."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    n: PositiveInt | None = None
    """Variables of a synthetic problem. None means its usual number."""
    changes: NonNegativeInt = 30
    first_generations: PositiveInt | None = 50
    """The budget of environment 0, in populations. None means that of any other."""
    evaluations: PositiveInt | None = None
    """The budget of each later environment. None means `tau_t` populations."""
    extra_generations: NonNegativeInt = 0
    """Added to `tau_t`. The thesis's algorithm 3.2 evaluates its prediction on top of the generations."""
    population: PositiveInt = 100
    surface_population: PositiveInt | None = None
    """The population for three or more objectives, if it differs."""
    batch_size: PositiveInt | None = None
    detect_changes: bool = False
    """Changes are not announced, and the tracker's sentinels come out of the budget."""
    score: Literal["front", "population"] = "front"
    """What a user gets, or what the papers measure: all feasible members of the optimizer's population."""
    score_from: NonNegativeInt = 1
    """The first environment that counts towards the means."""


class Run(Protocol):
    problem: str
    method: str = "auto"
    seed: NonNegativeInt = 1
    n_t: PositiveInt | None = None
    """Changes per unit of a synthetic problem's time. None means 10."""
    tau_t: PositiveInt = 10

    def prepare(self, benchmark: Benchmark | None = None) -> tuple[Benchmark, Settings]:
        """Raises ValueError for anything that would stop the run."""
        benchmark = benchmark or benchmark_of(self.problem, self.seed, n=self.n, n_t=self.n_t)
        if self.score_from > self.changes:
            raise ValueError(f"score_from is {self.score_from}, but there are only {self.changes} changes")
        if benchmark.environments is not None and self.changes >= benchmark.environments:
            raise ValueError(f"changes is {self.changes}; {self.problem} has {benchmark.environments - 1}")
        if self.detect_changes and benchmark.problem.context:
            raise ValueError(f"{self.problem} has a context, so its changes have to be announced")
        optimizer, predictor, batch_size = methods_of(self.method)
        is_surface = len(benchmark.problem.objectives) > 2
        settings = Settings(
            optimizer=optimizer,
            predictor=predictor,
            population=(self.surface_population if is_surface else None) or self.population,
            batch_size=self.batch_size if batch_size is None else batch_size,
            seed=self.seed,
            detect_changes=self.detect_changes,
        )
        settings.check(benchmark.problem)
        return benchmark, settings

    def budget(self, change: int, population: int) -> int:
        if change == 0 and self.first_generations:
            return self.first_generations * population
        return self.evaluations or (self.tau_t + self.extra_generations) * population


class Result(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="strings")

    run: Run
    series: dict[Indicator, list[float]]
    """One value for each environment, 0 included, taken just before it ends."""
    fronts: dict[int, list[list[float]]]
    """For a few environments the objectives that were scored, in the problem's original units."""
    evaluations: int
    cpu_seconds: float
    """Of tracking and evaluating, without scoring."""

    def mean(self, indicator: Indicator = Indicator.IGD) -> float:
        return float(np.mean(self.series[indicator][self.run.score_from :]))


def run(plan: Run, benchmark: Benchmark | None = None) -> Result:
    """Drives the engine directly. A `benchmark` of your own takes the place of `plan.problem`."""
    benchmark, settings = plan.prepare(benchmark)
    tracker = Tracker(benchmark.problem, settings)
    result = Result(
        run=plan, series={name: [] for name in Indicator}, fronts={}, evaluations=0, cpu_seconds=0
    )
    shown = np.linspace(0, plan.changes, _FRONTS_KEPT).round()
    for change in range(plan.changes + 1):
        started = time.process_time()
        if change == 0 or not plan.detect_changes:
            batch = tracker.change(benchmark.context(change))
        batch, spent = _spend(tracker, batch, benchmark, change, plan.budget(change, settings.population))
        result.evaluations += spent
        result.cpu_seconds += time.process_time() - started

        feasible, feasibility = _feasible_members(tracker, benchmark, change)
        found = feasible if plan.score == "population" else attained(benchmark, tracker.front().x, change)
        reference = comparable(benchmark, benchmark.front(change), change)
        for indicator, value in measure(comparable(benchmark, found, change), reference, feasibility).items():
            result.series[indicator].append(value)
        if change in shown:
            result.fronts[change] = found.tolist()
    return result


def _spend(
    tracker: Tracker, batch: Batch, benchmark: Benchmark, change: int, budget: int
) -> tuple[Batch, int]:
    """The only place where a tracker gets results, so predicted points, probes and sentinels all count."""
    spent = 0
    while spent < budget:
        x = batch.x[: budget - spent]
        objectives, constraints = benchmark.evaluate(x, change)
        spent += len(x)
        rows = np.arange(len(x)) if len(x) < len(batch.x) else None
        batch = tracker.tell(batch.id, objectives, constraints, rows=rows)
    return batch, spent


def _feasible_members(tracker: Tracker, benchmark: Benchmark, change: int) -> tuple[Array, float]:
    """The true objectives of the feasible members of the optimizer's population, and their share."""
    if not tracker.health.has_results:
        return np.empty((0, tracker.setup.objectives)), 0.0
    x = tracker.setup.space.to_user(tracker.optimizer.population().x)
    objectives, constraints = benchmark.truth(x, change)
    feasible = is_feasible(benchmark.original, objectives, constraints)
    return objectives[feasible], float(feasible.mean())
