"""What has happened to a tracker, in the user's units and in no method's terms.

Every later release must be able to carry on from these, so their fields are part of the store's format.
"""

from dataclasses import dataclass

from dmo_service.engine.arrays import Mask, Matrix, Vector


@dataclass
class Results:
    """An environment, with the best points that were evaluated in it."""

    number: int
    context: Vector
    bounds: Matrix
    time: float | None
    x: Matrix
    values: Matrix
    """Objectives, then constraints, as the user gave them. All are finite."""


@dataclass
class Handout:
    """A batch that waits for results."""

    id: int
    x: Matrix
    is_told: Mask


@dataclass
class Facts:
    current: Results | None
    predicted: Matrix
    handouts: list[Handout]
    first_id: int
    """Of the current environment's batches."""
    next_id: int
    expired_id: int
    sentinels: Matrix
    """The rows that lead each batch; none without detection."""
    sentinel_values: Matrix
    """NaN where there is no result yet."""
