"""How close some points come to a benchmark's true front."""

import math

import moocore
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from dmo_client import Equality, Problem
from dmo_service.problems.benchmark import Array, Benchmark
from dmo_service.problems.sampling import undominated

_FLOOR_ROUNDS = 30


def is_feasible(problem: Problem, objectives: Array, constraints: Array) -> NDArray[np.bool_]:
    """Whether each row was evaluated without failure and meets every constraint."""
    feasible = np.isfinite(objectives.sum(axis=1))
    for constraint, values in zip(problem.constraints, constraints.T, strict=True):
        feasible &= (
            np.abs(values) <= constraint.tolerance if isinstance(constraint, Equality) else values <= 0
        )
    return feasible


def attained(benchmark: Benchmark, x: Array, change: int) -> Array:
    """The true objectives of those rows of `x` that are feasible and not dominated."""
    objectives, constraints = benchmark.truth(x, change)
    feasible = objectives[is_feasible(benchmark.original, objectives, constraints)]
    signs = np.array(benchmark.original.signs)
    return undominated(feasible * signs) * signs if len(feasible) else feasible


def comparable(benchmark: Benchmark, objectives: Array, change: int) -> Array:
    """`objectives` in the space in which scores are taken: all minimised, and normalised if need be."""
    signs = np.array(benchmark.original.signs)
    if not benchmark.normalised:
        return objectives * signs
    reference = benchmark.front(change) * signs
    span = np.ptp(reference, axis=0)
    return (objectives * signs - reference.min(axis=0)) / np.where(span > 0, span, 1)


def igd(benchmark: Benchmark, x: Array, change: int) -> float:
    """The mean distance from the reference front to what `x` attains; infinite if nothing is feasible."""
    found = comparable(benchmark, attained(benchmark, x, change), change)
    return igd_between(found, comparable(benchmark, benchmark.front(change), change))


def igd_between(found: Array, reference: Array) -> float:
    return moocore.igd(found, reference) if len(found) else math.inf


def floor(benchmark: Benchmark, change: int, population: int = 100) -> float:
    """About the least IGD that `population` points can have: k-medians on the reference front."""
    reference = comparable(benchmark, benchmark.front(change), change)
    if len(reference) <= population:
        return 0.0
    spread = _along_curve if reference.shape[1] == 2 else _far_apart
    centres = spread(reference, population)
    least = math.inf
    for _ in range(_FLOOR_ROUNDS):
        distance, nearest = KDTree(centres).query(reference)
        least = min(least, distance.mean())
        # Weiszfeld's step. The offset frees a centre that sits on a reference point.
        weight = 1 / (distance + 0.1 * distance.mean() + 1e-300)
        sums = np.zeros_like(centres)
        np.add.at(sums, nearest, weight[:, None] * reference)
        totals = np.bincount(nearest, weight, population)[:, None]
        np.divide(sums, totals, out=centres, where=totals > 0)
    return float(least)


def _along_curve(reference: Array, count: int) -> Array:
    """On a curve, the best density of centres is the square root of that of the reference points."""
    ordered = reference[reference[:, 0].argsort()]
    gaps = np.pad(np.linalg.norm(np.diff(ordered, axis=0), axis=1), 1, mode="edge")
    share = np.sqrt(np.minimum(gaps[:-1], gaps[1:])).cumsum()  # The smaller gap, to skip breaks in the curve.
    return ordered[np.searchsorted(share, (np.arange(count) + 0.5) / count * share[-1])]


def _far_apart(reference: Array, count: int) -> Array:
    """Greedy seeding: each centre is the best of a few draws that favour the points worst served."""
    rng = np.random.default_rng(0)
    distance = np.linalg.norm(reference - reference[0], axis=1) + 1e-300
    chosen = [0]
    for _ in range(count - 1):
        draws = rng.choice(len(reference), 5, p=distance / distance.sum())
        options = np.minimum(distance, np.linalg.norm(reference - reference[draws, None], axis=2) + 1e-300)
        best = options.sum(axis=1).argmin()
        chosen.append(draws[best])
        distance = options[best]
    return reference[chosen]
