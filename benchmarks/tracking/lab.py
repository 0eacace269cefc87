"""Runs and floors, each computed once and kept on disk, and the tables that report them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from joblib import Memory

from benchmarks.tracking.plants import PLANTS
from benchmarks.tracking.targets import FEW_SEEDS
from dmo_service.bench.notation import benchmark_of
from dmo_service.bench.run import Protocol, Result, Run, run
from dmo_service.bench.runner import complete
from dmo_service.problems import floor

_FLOOR_EVERY = 3


@dataclass(frozen=True)
class Lab:
    directory: Path
    seeds: Sequence[int]
    series: str
    """The path of the Irish load series."""

    def with_few_seeds(self) -> "Lab":
        return replace(self, seeds=self.seeds[:FEW_SEEDS])

    def cached(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return Memory(self.directory, verbose=0).cache(function)

    def results(self, problem: str, method: str, protocol: Protocol, generations: int = 10) -> list[Result]:
        """One for each seed."""
        settings = {"problem": problem, "method": method, "tau_t": generations, **protocol.model_dump()}
        runs = [Run(seed=seed, **settings) for seed in self.seeds]
        if problem in PLANTS:
            return [self.cached(_run_plant)(plan) for plan in runs]
        return list(complete(runs, self.directory / "runs", workers=1).values())

    def migd(self, problem: str, method: str, protocol: Protocol, generations: int = 10) -> float:
        return fmean(result.mean() for result in self.results(problem, method, protocol, generations))

    def floor(self, problem: str, protocol: Protocol) -> float:
        """The mean over every third environment. Of the disguises, only a walk changes the fronts."""
        name, _, options = problem.partition(":")
        is_disguised = options.startswith(("rotated", "noise"))
        seeds = self.seeds if "walk" in options else [0]
        return fmean(self.cached(_floor)(name if is_disguised else problem, protocol, seed) for seed in seeds)


def _run_plant(plan: Run) -> Result:
    return run(plan, PLANTS[plan.problem]())


def _floor(problem: str, protocol: Protocol, seed: int) -> float:
    benchmark = benchmark_of(problem, seed, n=protocol.n)
    is_surface = len(benchmark.problem.objectives) > 2
    population = (protocol.surface_population if is_surface else None) or protocol.population
    changes = range(protocol.score_from, protocol.changes + 1, _FLOOR_EVERY)
    return fmean(floor(benchmark, change, population) for change in changes)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown."""
    lines = [headings, ["---"] * len(headings), *rows]
    for line in lines:
        print("|", " | ".join(map(_text, line)), "|")
    print(flush=True)


def _text(cell: object) -> str:
    return f"{cell:#.3g}".replace("nan", "").rstrip(".") if isinstance(cell, float) else str(cell)


def verdict(claim: str, figures: Iterable[float], limit: float) -> bool:
    """Judges the largest figure. Empty fronts can give NaN, which fails."""
    figure = float(np.max(list(figures)))
    print(f"{'MET' if figure <= limit else 'MISSED'}: {claim} is {figure:.3g}; the limit is {limit:.3g}\n")
    return figure <= limit
