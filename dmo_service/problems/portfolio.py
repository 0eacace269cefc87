"""A rolling portfolio of 20 stocks: mean daily return against the mean loss on the worst days."""

from datetime import date
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog

from dmo_client import Maximize, Minimize, Problem, Real
from dmo_service.problems.benchmark import CURVE_POINTS, Array, Benchmark, Results
from dmo_service.problems.sampling import even_steps

WINDOW_DAYS = 260
WORST_DAYS = 13  # 5% of the window.
_PROGRAMMES = 24


class Portfolio(Benchmark):
    """One change per trading day from `start`. With `context`, a tracker is told each stock's mean return."""

    normalised = True

    def __init__(self, start: date = date(2019, 1, 1), context: bool = False) -> None:
        stocks, days, _ = _market()
        if not days[WINDOW_DAYS] <= np.datetime64(start) <= days[-1]:
            raise ValueError(f"start: expected {days[WINDOW_DAYS]} to {days[-1]}, got {start}")
        self._first = int(np.searchsorted(days, np.datetime64(start)))
        self.environments = len(days) - self._first
        self.problem = Problem(
            variables=[Real(stock, 0, 1) for stock in stocks],
            objectives=[Maximize("mean_return"), Minimize("cvar")],
            context=[f"mean_{stock}" for stock in stocks] if context else [],
        )

    def context(self, change: int) -> dict[str, float] | None:
        if not self.problem.context:
            return None
        means = _window(self._first + change).mean(axis=0)
        return dict(zip(self.problem.context, means.tolist(), strict=True))

    def evaluate(self, x: Array, change: int) -> Results:
        """Each row is divided by its sum to give weights, so a row of zeros fails."""
        with np.errstate(invalid="ignore"):
            returns = x / x.sum(axis=1, keepdims=True) @ _window(self._first + change).T
        worst = np.partition(returns, WORST_DAYS, axis=1)[:, :WORST_DAYS]
        return np.column_stack([returns.mean(axis=1), -worst.mean(axis=1)]), np.empty((len(x), 0))

    def front(self, change: int) -> Array:
        return _front(self._first + change)


@cache
def _market() -> tuple[list[str], NDArray[np.datetime64], Array]:
    """The stocks, the trading days, and each day's returns."""
    try:
        from skfolio.datasets import load_sp500_dataset
    except ModuleNotFoundError:
        raise ValueError("the portfolio takes its prices from skfolio: pip install skfolio") from None
    returns = load_sp500_dataset().pct_change().iloc[1:]
    return list(returns.columns), returns.index.to_numpy().astype("datetime64[D]"), returns.to_numpy()


def _window(last_day: int) -> Array:
    return _market()[2][last_day + 1 - WINDOW_DAYS : last_day + 1]


@lru_cache(maxsize=1024)
def _front(last_day: int) -> Array:
    """Exact at `_PROGRAMMES` returns, crowded where the front turns fastest, and straight between."""
    window = _window(last_day)
    means = window.mean(axis=0)
    safest, _ = _least_cvar(window, means.min())
    targets = safest + np.linspace(0, 1, _PROGRAMMES) ** 1.5 * (means.max() - safest)
    cvars = np.array([_least_cvar(window, target)[1] for target in targets])
    steps = even_steps(np.column_stack([targets, cvars]), targets, CURVE_POINTS)
    return np.column_stack([steps, np.interp(steps, targets, cvars)])


def _least_cvar(window: Array, least_mean: float) -> tuple[float, float]:
    """The mean and CVaR of the safest portfolio with that mean return or more.

    This is the dual of Rockafellar and Uryasev's linear programme, with a row per stock and not per day. Its
    unknowns are a weight for each day, the price of return, and a bound on each stock's weighted loss.
    """
    days, stocks = window.shape
    means = window.mean(axis=0)
    result = linprog(
        c=np.append(np.zeros(days), [-least_mean, -1]),
        A_ub=np.column_stack([window.T, means, np.ones(stocks)]),
        b_ub=np.zeros(stocks),
        A_eq=[np.append(np.ones(days), [0, 0])],
        b_eq=[1],
        bounds=[(0, 1 / WORST_DAYS)] * days + [(0, None), (None, None)],
        options={"presolve": False},
    )
    return -result.ineqlin.marginals @ means, -result.fun
