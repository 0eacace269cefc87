"""`svr` against one scikit-learn fit per series: time and agreement, on the series of a real run.

python -m benchmarks.svr
"""

import itertools
import time

import numpy as np
from sklearn.svm import NuSVR

from dmo_client import Svr
from dmo_service.engine.arrays import Matrix, Vector
from dmo_service.engine.predictors.nu_svr import forecast
from dmo_service.engine.settings import Settings
from dmo_service.engine.tracker import Tracker
from dmo_service.problems import load

OPTIONS = Svr()
TIMES = np.arange(OPTIONS.window + 1) * OPTIONS.time_span / (OPTIONS.window - 1)
"""Those of the window, and then the one to forecast."""


def recorded_series(problem: str, population: int, variables: int) -> Matrix:
    """Each variable of each slot over one window, scaled to [-1, 1] as the predictor scales them."""
    benchmark = load(problem, n=variables)
    tracker = Tracker(
        benchmark.problem, Settings(optimizer="moead", predictor="random", population=population)
    )
    rows = []
    for change in range(OPTIONS.window):
        batch = tracker.change()
        for _ in range(30):
            batch = tracker.tell(batch.id, *benchmark.evaluate(batch.x, change))
        rows.append(2 * tracker.optimizer.population().x.ravel() - 1)
    return np.array(rows)


def one_by_one(series: Matrix, c: float, gamma: float, **settings: float) -> Vector:
    machine = NuSVR(nu=OPTIONS.nu, C=c, gamma=gamma, **settings)
    return np.array([machine.fit(TIMES[:-1, None], y).predict(TIMES[-1:, None])[0] for y in series.T])


def main() -> None:
    series = recorded_series("FDA1", 100, 20)
    print("| C | gamma | scikit-learn | `svr` | ratio | median difference | largest |")
    print("|---" * 7 + "|")
    for c, gamma in itertools.product(OPTIONS.c, OPTIONS.gamma):
        started = time.process_time()
        expected = one_by_one(series, c, gamma)
        between = time.process_time()
        values = forecast(TIMES[:-1], series, TIMES[-1], c, gamma, OPTIONS.nu)
        theirs, ours = between - started, time.process_time() - between
        apart = np.abs(values - expected)
        times = f"{theirs:.2f} s | {ours:.3f} s | {theirs / ours:.0f}"
        print(f"| {c:g} | {gamma:g} | {times} | {np.median(apart):.0e} | {apart.max():.0e} |", flush=True)


if __name__ == "__main__":
    main()
