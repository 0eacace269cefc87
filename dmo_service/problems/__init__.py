"""Benchmark suites and real problems, each with the true front to score against."""

from dmo_service.problems.benchmark import Benchmark
from dmo_service.problems.registry import load, names
from dmo_service.problems.scoring import attained, floor, igd

__all__ = ["Benchmark", "attained", "floor", "igd", "load", "names"]
