"""Pareto dominance, with every objective minimised.

moocore does it for three objectives or more. For two, a sweep after NumPy's vectorised sort is five times
as fast, and that is most of a generation.
"""

import moocore
import numpy as np

from dmo_service.engine.arrays import Indices, Mask, Matrix
from dmo_service.engine.compiled import INDICES, MATRIX, kernel


def is_nondominated(objectives: Matrix) -> Mask:
    """Of equal points, only the first counts."""
    if objectives.shape[1] != 2:
        return moocore.is_nondominated(objectives)
    return _sweep_front(np.ascontiguousarray(objectives), objectives[:, 0].argsort())


def pareto_ranks(objectives: Matrix) -> Indices:
    """0 for the non-dominated points, 1 for those that only they dominate, and so on."""
    if objectives.shape[1] == 1:
        return np.unique(objectives).searchsorted(objectives[:, 0])
    if objectives.shape[1] > 2:
        return moocore.pareto_rank(objectives).astype(np.int64)
    return _sweep_ranks(np.ascontiguousarray(objectives), objectives[:, 0].argsort())


@kernel(MATRIX, INDICES)
def _break_ties(pairs: Matrix, order: Indices) -> None:
    """Sorts rows that tie in the first objective by the second, and then by their number."""
    start = 0
    for stop in range(1, len(order) + 1):
        if stop == len(order) or pairs[order[stop], 0] != pairs[order[start], 0]:
            if stop - start > 1:
                tied = np.sort(order[start:stop])
                order[start:stop] = tied[np.argsort(pairs[tied, 1], kind="mergesort")]
            start = stop


@kernel(MATRIX, INDICES)
def _sweep_front(pairs: Matrix, order: Indices) -> Mask:
    _break_ties(pairs, order)
    is_on_front, least = np.empty(len(order), np.bool_), np.inf
    for row in order:
        is_on_front[row] = pairs[row, 1] < least
        least = min(least, pairs[row, 1])
    return is_on_front


@kernel(MATRIX, INDICES)
def _sweep_ranks(pairs: Matrix, order: Indices) -> Indices:
    _break_ties(pairs, order)
    ranks = np.empty(len(order), np.int64)
    # Each rank's second objective; NaN, which is never <=, until it has one.
    least = np.full(len(order), np.nan)
    rank, last = 0, (np.nan, np.nan)
    for row in order:
        if (pairs[row, 0], pairs[row, 1]) != last:
            last, rank = (pairs[row, 0], pairs[row, 1]), 0
            while least[rank] <= last[1]:
                rank += 1
            least[rank] = last[1]
        ranks[row] = rank
    return ranks
