"""Units for objectives that far, barely non-dominated points cannot distort."""

from dataclasses import dataclass

import numpy as np

from dmo_service.engine.arrays import Indices, Mask, Matrix, Vector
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
        limit = _FARTHEST * self.span
        return np.minimum(np.maximum(objectives - self.origin, -limit), limit) / self.span

    def columns(self, objectives: Matrix) -> Matrix:
        """Scaled and transposed, as `advantage` takes them."""
        return np.ascontiguousarray(self.scaled(objectives).T)


def find_front(objectives: Matrix, others: Matrix | None = None) -> tuple[Indices, Frame]:
    """The rows that are on the front, and its frame. If it has no extent, all rows or `others` give one."""
    rows = np.flatnonzero(is_nondominated(objectives))
    origin = objectives[rows].min(axis=0)
    front = core = objectives[rows] - origin
    span = front.max(axis=0)
    if not span.all():
        wider = np.ptp(objectives if others is None else others, axis=0)
        return rows, Frame(origin, np.where(span > 0, span, np.where(wider > 0, wider, _NO_SPAN)))
    for _ in range(_ROUNDS):
        core = core[_trades_well(core / span, _TRADE_FOR_EXTENT)]
        before, trimmed = span, core.max(axis=0)
        span = trimmed if len(core) > 2 and trimmed.all() else span
        if (span > 0.7 * before).all():
            break
    frame = Frame(origin, span)
    if len(core) < len(front):
        rows = rows[_trades_well(frame.scaled(objectives[rows]), _TRADE_FOR_FRONT)]
    return rows, frame


def _trades_well(scaled: Matrix, least: float) -> Mask:
    return is_nondominated(scaled + (least * scaled @ np.ones(scaled.shape[1]))[:, None])
