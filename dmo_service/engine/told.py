"""Results as the user tells them, checked and put in the form that the tracker works with."""

from dataclasses import dataclass

import numpy as np

from dmo_client import limits
from dmo_client.errors import InvalidArgument
from dmo_service.engine.arrays import Mask, Matrix, Vector
from dmo_service.engine.compiled import READ_MATRIX, VECTOR, kernel
from dmo_service.engine.points import Rows
from dmo_service.engine.setup import Setup

# Methods see values cut to this size, so that a simulator's 1e308 for "very bad" overflows nothing.
LARGEST_VALUE = 1e100


@dataclass(slots=True)
class Told:
    """The results of one call, in the tracker's own arrays."""

    objectives: Matrix
    """All minimised."""
    constraints: Matrix
    failed: Mask
    has_huge_values: bool

    @staticmethod
    def checked(
        setup: Setup, signs: Vector, objectives: Matrix, constraints: Matrix | None, x: Matrix | None
    ) -> "Told":
        count, declared = len(objectives), setup.constraints.size
        if count > limits.ROWS:
            raise InvalidArgument(f"objectives: {count} rows is over the limit of {limits.ROWS}")
        if constraints is None:
            if declared and count:
                raise InvalidArgument(f"constraints: missing, but the problem declares {declared}")
            constraints = np.empty((count, declared))
        for name, matrix, columns in (
            ("objectives", objectives, len(signs)),
            ("constraints", constraints, declared),
            ("x", x, setup.space.size),
        ):
            if matrix is not None and matrix.shape != (count, columns):
                raise InvalidArgument(f"{name}: expected shape {(count, columns)}, got {matrix.shape}")
        return Told(
            *_inspect(
                np.ascontiguousarray(objectives, float), np.ascontiguousarray(constraints, float), signs
            )
        )

    def __getitem__(self, rows: Rows) -> "Told":
        return Told(self.objectives[rows], self.constraints[rows], self.failed[rows], self.has_huge_values)

    def side_by_side(self, signs: Vector) -> Matrix:
        """Objectives as the user gave them, then constraints, with every failed row all NaN."""
        return np.where(self.failed[:, None], np.nan, np.hstack([self.objectives * signs, self.constraints]))


@kernel(READ_MATRIX, READ_MATRIX, VECTOR)
def _inspect(objectives: Matrix, constraints: Matrix, signs: Vector) -> tuple[Matrix, Matrix, Mask, bool]:
    minimised, failed, has_huge_values = (
        np.empty(objectives.shape),
        np.zeros(len(objectives), np.bool_),
        False,
    )
    for row in range(len(objectives)):
        for column in range(len(signs)):
            minimised[row, column] = objectives[row, column] * signs[column]
    for values in (objectives, constraints):
        for row in range(len(values)):
            for column in range(values.shape[1]):
                if not abs(values[row, column]) <= LARGEST_VALUE:
                    failed[row] |= not np.isfinite(values[row, column])
                    has_huge_values = True
    return minimised, constraints.copy(), failed, has_huge_values
