"""Unit-free objectives."""

import moocore
import numpy as np

from dmo_service.engine.arrays import Matrix, Vector


def objective_span(objectives: Matrix) -> Vector:
    """The extent of the non-dominated points in each objective; never 0.

    Where they all agree it is the extent of all points, and where those agree too their size.
    """
    span = np.ptp(objectives[moocore.is_nondominated(objectives)], axis=0)
    if span.all():
        return span
    span = np.where(span > 0, span, np.ptp(objectives, axis=0))
    span = np.where(span > 0, span, np.abs(objectives[0]))
    return np.where(span > 0, span, 1.0)


def normalised(values: Matrix) -> Matrix:
    """Each column moved and stretched to run from 0 to 1. A constant column becomes 0."""
    shifted = values - values.min(axis=0)
    span = shifted.max(axis=0)
    return shifted / np.where(span > 0, span, 1.0)
