"""Local principal component analysis (Kambhatla and Leen 1997): K flat pieces of d dimensions."""

from typing import NamedTuple

import numba
import numpy as np

from dmo_service.engine.arrays import Indices, Matrix, Vector
from dmo_service.engine.compiled import INDICES, INT, MATRIX, kernel

_MOST_ROUNDS = 50
# Very large populations get fewer rounds, so that one model takes about this many multiplications.
_MOST_WORK = 300_000_000
_POWER_STEPS = 4
# Keeps an axis that has vanished, because its piece had too few points, able to come back.
_NUDGE = 1e-3
# An axis that keeps less of its squared length than this, off the earlier axes, is rounding error.
_LEAST_NEW_SHARE = 1e-16
_AXES = numba.float64[:, :, ::1]


class Pieces(NamedTuple):
    centres: Matrix
    """(K, n)"""
    axes: Matrix
    """(K, d, n): orthonormal, or 0 where a piece has too few points."""
    low: Matrix
    high: Matrix
    """(K, d): how far the points reach along each axis."""
    noise: Vector
    """(K): the root of the mean eigenvalue off the piece."""


def local_pca(x: Matrix, clusters: int, dimensions: int, rng: np.random.Generator) -> Pieces:
    """Alternately gives each point to the nearest piece and refits the pieces, which begin as points."""
    count, size = x.shape
    centres = x[rng.permutation(count)[:clusters]]
    axes = np.zeros((clusters, dimensions, size))
    nudge = _NUDGE * rng.standard_normal(axes.shape)
    labels = np.full(count, -1)
    work = x.size * dimensions * (clusters + 2 * _POWER_STEPS)
    _assign(x, centres, axes, labels)
    for _ in range(min(_MOST_WORK // (work + 1) + 1, _MOST_ROUNDS)):
        axes += nudge
        _refit(x, centres, axes, labels, _POWER_STEPS)
        if not _assign(x, centres, axes, labels):
            break
    offsets = x - centres[labels]
    low, high = np.zeros((2, clusters, dimensions))
    along = np.stack([np.vecdot(offsets, axes[labels, axis]) for axis in range(dimensions)], axis=1)
    np.minimum.at(low, labels, along)
    np.maximum.at(high, labels, along)
    squares = np.bincount(labels, np.abs(np.vecdot(offsets, offsets) - np.vecdot(along, along)), clusters)
    freedom = np.maximum(np.bincount(labels, minlength=clusters) - 1, 1) * max(size - dimensions, 1)
    return Pieces(centres, axes, low, high, np.sqrt(squares / freedom))


@kernel(MATRIX, MATRIX, _AXES, INDICES)
def _assign(x: Matrix, centres: Matrix, axes: Matrix, labels: Indices) -> bool:
    """Labels each point with its nearest piece, and says whether any label changed."""
    clusters, dimensions, size = axes.shape
    has_changed = False
    for row in range(len(x)):
        nearest, least = 0, np.inf
        for piece in range(clusters):
            distance = 0.0
            for axis in range(dimensions):
                along = square = 0.0
                for column in range(size):
                    offset = x[row, column] - centres[piece, column]
                    along += offset * axes[piece, axis, column]
                    square += offset * offset
                distance += (axis == 0) * square - along * along
            if distance < least:
                nearest, least = piece, distance
        has_changed |= labels[row] != nearest
        labels[row] = nearest
    return has_changed


@kernel(_AXES, _AXES)
def _orthonormalise(source: Matrix, axes: Matrix) -> None:
    """Gram and Schmidt's method, from `source` into `axes`."""
    clusters, dimensions, size = axes.shape
    for piece in range(clusters):
        for axis in range(dimensions):
            removed = kept = 0.0
            for earlier in range(axis):
                shared = 0.0
                for column in range(size):
                    shared += source[piece, axis, column] * axes[piece, earlier, column]
                for column in range(size):
                    source[piece, axis, column] -= shared * axes[piece, earlier, column]
                removed += shared * shared
            for column in range(size):
                kept += source[piece, axis, column] * source[piece, axis, column]
            scale = 1 / np.sqrt(kept) if kept > _LEAST_NEW_SHARE * removed + 1e-200 else 0.0
            for column in range(size):
                axes[piece, axis, column] = scale * source[piece, axis, column]


@kernel(MATRIX, MATRIX, _AXES, INDICES, INT)
def _refit(x: Matrix, centres: Matrix, axes: Matrix, labels: Indices, steps: int) -> None:
    """Subspace iteration turns `axes` to the leading eigenvectors without an n x n covariance matrix."""
    clusters, dimensions, size = axes.shape
    members = np.zeros(clusters)
    for row, piece in enumerate(labels):
        members[piece] += 1
        share = 1 / members[piece]
        for column in range(size):
            centres[piece, column] += share * (x[row, column] - centres[piece, column])
    for _ in range(steps):
        image = np.zeros(axes.shape)
        for row, piece in enumerate(labels):
            for axis in range(dimensions):
                along = 0.0
                for column in range(size):
                    along += (x[row, column] - centres[piece, column]) * axes[piece, axis, column]
                for column in range(size):
                    image[piece, axis, column] += along * (x[row, column] - centres[piece, column])
        _orthonormalise(image, axes)
