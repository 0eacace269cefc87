"""Sets of points, before and after their evaluation. Whoever receives one must not change it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from dmo_service.engine.arrays import Indices, Mask, Matrix, Vector
from dmo_service.engine.state import record

Rows = slice | Indices | Mask

NO_SLOT = -1

# Who proposed a point.
FROM_OPTIMIZER = 0
FROM_PREDICTOR = 1
FROM_ELSEWHERE = 2


def _labels(count: int, label: int) -> Indices:
    labels = np.empty(count, np.int64)
    labels.fill(label)  # a fifth of np.full's time
    return labels


@dataclass
class _Table:
    """Arrays that have one row for each point."""

    x: Matrix

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: Rows) -> Self:
        if isinstance(rows, slice):
            return type(self)(*[column[rows] for column in vars(self).values()])
        rows = rows.nonzero()[0] if rows.dtype == bool else rows
        return type(self)(*[column.take(rows, 0) for column in vars(self).values()])  # faster than indexing

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """A copy that holds the rows of all `parts`."""
        columns = zip(*[vars(part).values() for part in parts], strict=True)
        return cls(*[np.concatenate(pieces) for pieces in columns])


@record
@dataclass
class Candidates(_Table):
    """Points to evaluate, with labels that come back unchanged with their results."""

    slot: Indices
    """The reference direction, and so the member of the population, that each is meant for; or NO_SLOT."""
    tag: Indices
    """Any number that is of use to whoever proposed the point."""
    origin: Indices
    """FROM_OPTIMIZER, FROM_PREDICTOR or FROM_ELSEWHERE. The tracker sets it."""

    @staticmethod
    def of(x: Matrix, slot: Indices | None = None, tag: Indices | None = None) -> "Candidates":
        count = len(x)
        return Candidates(
            x,
            _labels(count, NO_SLOT) if slot is None else slot,
            _labels(count, 0) if tag is None else tag,
            _labels(count, FROM_ELSEWHERE),
        )

    @staticmethod
    def by_slot(x: Matrix) -> "Candidates":
        """A whole population whose row i is meant for slot i."""
        return Candidates.of(x, np.arange(len(x)))

    def x_by_slot(self) -> Matrix:
        """A copy of a whole population's points, each in the row of its slot if it has one."""
        x, has_slot = self.x.copy(), self.slot != NO_SLOT
        x[self.slot[has_slot]] = self.x[has_slot]
        return x

    def moved_to(self, x: Matrix) -> "Candidates":
        return Candidates(x, self.slot, self.tag, self.origin)

    def proposed_by(self, origin: int) -> "Candidates":
        return Candidates(self.x, self.slot, self.tag, _labels(len(self.x), origin))


@record
@dataclass
class Points(Candidates):
    """Points whose evaluation succeeded, so that every value is finite."""

    objectives: Matrix
    """All minimised, in the user's units."""
    constraints: Matrix
    """As the user gave them, signs included."""
    violation: Vector
    """Unit-free, and 0 exactly where the point is feasible."""

    @staticmethod
    def none(variables: int, objectives: int, constraints: int) -> "Points":
        return Points.evaluated(
            Candidates.of(np.empty((0, variables))),
            np.empty((0, objectives)),
            np.empty((0, constraints)),
            np.empty(0),
        )

    @staticmethod
    def evaluated(at: Candidates, objectives: Matrix, constraints: Matrix, violation: Vector) -> "Points":
        return Points(at.x, at.slot, at.tag, at.origin, objectives, constraints, violation)

    def best_available(self) -> "Points":
        """The feasible points, or all of them while none is."""
        feasible = self.violation == 0
        return self if feasible.all() or not feasible.any() else self[feasible]
