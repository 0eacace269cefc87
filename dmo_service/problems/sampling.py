"""Turning a dense sample of a front into a reference front."""

import moocore
import numpy as np

from dmo_service.problems.benchmark import Array


def grid(side: int, dimensions: int) -> Array:
    """An even grid over the unit interval or square, one point per row."""
    axes = np.meshgrid(*[np.linspace(0, 1, side)] * dimensions, indexing="ij")
    return np.column_stack([axis.ravel() for axis in axes])


def undominated(objectives: Array) -> Array:
    """The distinct rows that no other dominates, in their order. Rounding noise does not count as a gain."""
    return objectives[moocore.is_nondominated(objectives.round(12))]


def thin(points: Array, count: int) -> Array:
    """At most `count` rows, at even steps through `points`."""
    return points[np.linspace(0, len(points) - 1, min(count, len(points))).round().astype(int)]


def even_steps(curve: Array, parameter: Array, count: int) -> Array:
    """The values of `parameter` that cut `curve` into equal arcs, each objective divided by its range."""
    span = np.ptp(curve, axis=0)
    steps = np.linalg.norm(np.diff(curve, axis=0) / np.where(span > 0, span, 1), axis=1)
    length = np.concatenate([[0], steps.cumsum()])
    return np.interp(np.linspace(0, length[-1], count), length, parameter)
