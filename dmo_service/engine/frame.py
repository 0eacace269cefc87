"""Units for objectives that far, barely non-dominated points cannot distort."""

from dataclasses import dataclass

import numpy as np

from dmo_service.engine.arrays import Indices, Matrix, Vector
from dmo_service.engine.compiled import FLOAT, MATRIX, READ_MATRIX, VECTOR, kernel
from dmo_service.engine.dominance import is_nondominated
from dmo_service.engine.state import record

# A point that gains less than this for each unit that it loses does not count towards a front's extent.
_TRADE_FOR_EXTENT = 0.01
# And one that gains less than this is not on the front at all: it leads by little more than rounding.
_TRADE_FOR_FRONT = 1e-5
_ROUNDS = 3
_FARTHEST = 1e6
# Stands for an extent of 0. Unlike 1, it is the same in any units.
_NO_SPAN = 1e-60


@record
@dataclass(frozen=True)
class Frame:
    """Where a front starts and how far it extends, in each objective."""

    origin: Vector
    span: Vector

    def scaled(self, objectives: Matrix) -> Matrix:
        return np.ascontiguousarray(self.columns(objectives).T)

    def columns(self, objectives: Matrix) -> Matrix:
        """Scaled and transposed, as `advantage` takes them."""
        return _columns(np.ascontiguousarray(objectives), self.origin, self.span)


def find_front(objectives: Matrix, others: Matrix | None = None) -> tuple[Indices, Frame]:
    """The rows that are on the front, and its frame. If it has no extent, all rows or `others` give one."""
    rows = is_nondominated(objectives).nonzero()[0]
    front = core = objectives.take(rows, 0)
    origin, top = _corners(front)
    span = top - origin
    if not span.all():
        wider = np.ptp(objectives if others is None else others, axis=0)
        return rows, Frame(origin, np.where(span > 0, span, np.where(wider > 0, wider, _NO_SPAN)))
    for _ in range(_ROUNDS):
        is_kept = is_nondominated(_traded(core, origin, span, _TRADE_FOR_EXTENT))
        if is_kept.all():
            break
        core = core.compress(is_kept, 0)
        before, trimmed = span, _corners(core)[1] - origin
        span = trimmed if len(core) > 2 and trimmed.all() else span
        if (span > 0.7 * before).all():
            break
    if len(core) < len(front):
        rows = rows[is_nondominated(_traded(front, origin, span, _TRADE_FOR_FRONT))]
    return rows, Frame(origin, span)


# These are kernels because NumPy is slow along short rows, and a front is found many times in each request.
@kernel(READ_MATRIX, VECTOR, VECTOR)
def _columns(objectives: Matrix, origin: Vector, span: Vector) -> Matrix:
    columns = np.empty((len(span), len(objectives)))
    for j in range(len(span)):
        limit = _FARTHEST * span[j]
        for row in range(len(objectives)):
            columns[j, row] = min(max(objectives[row, j] - origin[j], -limit), limit) / span[j]
    return columns


@kernel(MATRIX)
def _corners(objectives: Matrix) -> tuple[Vector, Vector]:
    least, most = objectives[0].copy(), objectives[0].copy()
    for row in range(len(objectives)):
        for j in range(len(least)):
            least[j], most[j] = min(least[j], objectives[row, j]), max(most[j], objectives[row, j])
    return least, most


@kernel(MATRIX, VECTOR, VECTOR, FLOAT)
def _traded(objectives: Matrix, origin: Vector, span: Vector, least: float) -> Matrix:
    """Scaled, with a little of all objectives added to each. A point that trades badly is then dominated."""
    columns, traded = _columns(objectives, origin, span), np.empty(objectives.shape)
    for row in range(len(objectives)):
        total = 0.0
        for j in range(len(span)):
            total += columns[j, row]
        for j in range(len(span)):
            traded[row, j] = columns[j, row] + least * total
    return traded
