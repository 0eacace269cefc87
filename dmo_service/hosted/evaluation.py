"""What runs in a Ray worker: the operator's `evaluate`, with its failures turned into failed rows."""

import faulthandler
import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from dmo_client import Problem, arguments
from dmo_client.wire import Array
from dmo_service.hosted import registration

_STANDARD_ERROR = 2


class Evaluated(NamedTuple):
    values: Array
    """Objectives, then constraints, with NaN in failed rows."""
    seconds: float
    error: str | None


def failed_rows(problem: Problem, count: int) -> Array:
    return np.full((count, len(problem.objectives) + len(problem.constraints)), np.nan)


def evaluate(source: str, x: Array, context: Mapping[str, float]) -> Evaluated:
    hosted = registration.load(source)
    started = time.perf_counter()
    values, error = _evaluate_or_split(hosted, x, context)
    return Evaluated(values, time.perf_counter() - started, error)


def _evaluate_or_split(
    hosted: registration.HostedProblem, x: Array, context: Mapping[str, float]
) -> tuple[Array, str | None]:
    """Halves a batch that raises, so that one bad point costs only its own row."""
    problem = hosted.problem
    # With as many rows as columns, results that are transposed by mistake would pass for right.
    if len(x) == 1 or len(x) not in (len(problem.objectives), len(problem.constraints)):
        try:
            results = _call_or_die(hosted, x, context)
        except (Exception, SystemExit) as error:
            if len(x) == 1:
                return failed_rows(problem, 1), f"{type(error).__name__}: {error}"
        else:
            return _as_matrix(problem, results, len(x))
    halves = [_evaluate_or_split(hosted, half, context) for half in np.array_split(x, 2)]
    return np.vstack([values for values, _ in halves]), halves[0][1] or halves[1][1]


def _as_matrix(problem: Problem, results: Any, count: int) -> tuple[Array, str | None]:
    try:
        objectives, constraints = arguments.split_results(results)
        given = () if constraints is None else constraints  # so that missing ones are an error
        columns = arguments.result_matrices(problem, count, objectives, given)
    except ValueError as error:
        return failed_rows(problem, count), str(error)
    return np.hstack(columns), None


def _call_or_die(hosted: registration.HostedProblem, x: Array, context: Mapping[str, float]) -> Any:
    """Timed here, so that starting the worker does not count. The watchdog also ends a hang in C code."""
    faulthandler.dump_traceback_later(hosted.timeout, exit=True, file=_STANDARD_ERROR)
    try:
        # Copies, as `evaluate` may write to its arguments.
        return hosted.evaluate(x.copy(), dict(context))
    finally:
        faulthandler.cancel_dump_traceback_later()
