"""The dispatch, driven by a series."""

from pathlib import Path

from dmo_service.problems.benchmark import Array, Benchmark, Results
from dmo_service.problems.dispatch.fleet import Fleet
from dmo_service.problems.dispatch.model import Dispatch
from dmo_service.problems.dispatch.series import dispatch_contexts


class DispatchBenchmark(Benchmark):
    """Each change moves `every` rows down the series: by default an hour."""

    normalised = True

    def __init__(
        self, fleet: Fleet, series: Path | None = None, every: int = 4, equality: bool = False
    ) -> None:
        if every < 1:
            raise ValueError(f"every: expected at least 1, got {every}")
        self.dispatch = Dispatch(fleet, equality=equality)
        self.problem = self.dispatch.problem
        self._contexts = dispatch_contexts(fleet, series)[::every]
        self.environments = len(self._contexts)

    def context(self, change: int) -> dict[str, float]:
        return self._contexts[change]

    def evaluate(self, x: Array, change: int) -> Results:
        return self.dispatch.evaluate(x, self.context(change))

    def front(self, change: int) -> Array:
        return self.dispatch.front(self.context(change))
