"""Experiments: problems x methods x seeds, scored against the true fronts."""

from dmo_service.bench.run import Result, Run, run

__all__ = ["Result", "Run", "run"]
