"""pymoo's dynamic algorithms on our benchmarks, scored like any other method."""

import math
import time
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

from pymoo.algorithms.moo.dnsga2 import DNSGA2
from pymoo.algorithms.moo.kgb import KGB
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination

from benchmarks.tracking.lab import Lab
from benchmarks.tracking.targets import DF
from dmo_service.problems import Benchmark, igd, load
from dmo_service.problems.benchmark import Array, bounds_of

PEERS = {
    "DNSGA2-A": partial(DNSGA2, version="A"),
    "DNSGA2-B": partial(DNSGA2, version="B"),
    "KGB": lambda: KGB(ps={}),  # its default memory would be shared by all runs
}


class PeerResult(NamedTuple):
    igd: list[float]
    evaluations: int
    cpu_seconds: float


class _Changing(Problem):
    def __init__(self, benchmark: Benchmark) -> None:
        low, high = bounds_of(benchmark.problem)
        super().__init__(n_var=len(low), n_obj=len(benchmark.problem.objectives), xl=low, xu=high)
        self.benchmark, self.change = benchmark, 0

    def _evaluate(self, x: Array, out: dict[str, Any], *_: object, **__: object) -> None:
        out["F"] = self.benchmark.evaluate(x, self.change)[0]


def peer_migd(lab: Lab, name: str, problem: str) -> float:
    """KGB takes half a minute a run, so it gets one seed and every second problem. NaN for the others."""
    if name == "KGB" and problem not in DF[::2]:
        return math.nan
    seeds = lab.seeds[:1] if name == "KGB" else lab.seeds
    return fmean(fmean(lab.cached(run_peer)(name, problem, seed).igd[1:]) for seed in seeds)


def run_peer(name: str, problem: str, seed: int, changes: int = 30) -> PeerResult:
    """50 generations and then 10 for each change. Detection and re-evaluation, a fifth more, come free."""
    changing, algorithm = _Changing(load(problem)), PEERS[name]()
    algorithm.setup(changing, termination=NoTermination(), seed=seed)
    scores, seconds = [], 0.0
    for change in range(changes + 1):
        changing.change, started = change, time.process_time()
        for _ in range(10 if change else 50):
            algorithm.next()
        seconds += time.process_time() - started
        scores.append(igd(changing.benchmark, algorithm.pop.get("X"), change))
    return PeerResult(scores, algorithm.evaluator.n_eval, seconds)
