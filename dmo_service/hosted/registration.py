"""Finding hosted problems. Only the server's operator names code; a client only picks from these."""

import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from dmo_client import Problem
from dmo_client.wire import Array
from dmo_service.config import CannotStart

_DEFAULT_EVALUATIONS = 2_000
_DEFAULT_TIMEOUT_SECONDS = 60.0
# Stands for an infinite timeout, which the watchdog cannot be set to.
_LONGEST_TIMEOUT_SECONDS = 1e9


@dataclass(frozen=True)
class HostedProblem:
    source: str
    """The "module:object" from which each worker imports its own copy."""
    problem: Problem
    evaluate: Callable[[Array, Mapping[str, float]], Any]
    """Returns `objectives` or `(objectives, constraints)`."""
    evaluations: int
    """The budget for each environment."""
    timeout: float
    """Seconds after which a call of `evaluate` counts as hung."""


@cache
def load(source: str) -> HostedProblem:
    """Imports an object, a module or a class without arguments that has `problem` and `evaluate`."""
    found = resolve_name(source)
    if isinstance(found, type):
        found = found()
    if not isinstance(found.problem, Problem) or not callable(found.evaluate):
        raise TypeError("`problem` must be a dmo_client.Problem, and `evaluate` a function of (x, context)")
    evaluations = int(getattr(found, "evaluations", _DEFAULT_EVALUATIONS))
    timeout = min(float(getattr(found, "timeout", _DEFAULT_TIMEOUT_SECONDS)), _LONGEST_TIMEOUT_SECONDS)
    if not (evaluations > 0 and timeout > 0):
        raise ValueError(f"`evaluations` is {evaluations} and `timeout` is {timeout}; both must be positive")
    return HostedProblem(source, *_problem_and_evaluate(found), evaluations, timeout)


def _problem_and_evaluate(found: Any) -> tuple[Problem, Callable[[Array, Mapping[str, float]], Any]]:
    """A benchmark's environments go by number, which its client gives as the context value `change`."""
    # Not imported here, which would have every worker load SciPy.
    benchmarks = sys.modules.get("dmo_service.problems.benchmark")
    if not benchmarks or not isinstance(found, benchmarks.Benchmark):
        return found.problem, found.evaluate
    problem = replace(found.problem, context=[*found.problem.context, "change"])
    return problem, lambda x, context: found.evaluate(x, round(context["change"]))


def registered(flags: Iterable[str]) -> dict[str, HostedProblem]:
    """The problems of the entry point group dmo.hosted, and those given as "name=module:object"."""
    sources = {entry.name: entry.value for entry in entry_points(group="dmo.hosted")}
    for flag in flags:
        name, _, source = flag.partition("=")
        if not name or not source:
            raise CannotStart(f"--problem {flag}: expected name=module:object")
        sources[name] = source
    problems = {}
    for name, source in sources.items():
        try:
            problems[name] = load(source)
        except Exception as error:
            raise CannotStart(f"cannot host {name}={source}: {type(error).__name__}: {error}") from error
    return problems
