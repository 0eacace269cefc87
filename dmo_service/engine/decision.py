"""Choosing one point to apply."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dmo_client.errors import FailedPrecondition, InvalidArgument
from dmo_service.engine.arrays import Mask, Matrix, Vector
from dmo_service.engine.dominance import pareto_ranks
from dmo_service.engine.points import NO_SLOT
from dmo_service.engine.scale import LARGEST_COMPARABLE, capped
from dmo_service.engine.tracker import Tracker

# Points whose score, which runs from 0 to 1 over the front, is this close to the best are near-equal.
_NEAR_EQUAL = 0.01
# Among those, a move of all variables across their ranges weighs this much. Taking the very closest would
# favour points that lag behind the front, which then have to catch up.
_MOVE_COST = 0.2
# A front that bulges less than this towards its ideal point has no knee to speak of.
_LEAST_BULGE = 0.05


@dataclass(frozen=True)
class Choice:
    status: Literal["evaluated", "predicted", "infeasible"]
    x: Vector | None = None
    objectives: Vector | None = None
    reason: str = ""


def recommend(
    tracker: Tracker, weights: Mapping[str, float], limits: Mapping[str, float], near: Vector | None
) -> Choice:
    """Changes nothing. Everything is in the user's units."""
    preference = _Preference(tracker, weights, limits, near)
    if tracker.environment is None:
        raise FailedPrecondition("there is nothing to recommend before the first change")
    if not tracker.health.evaluations:
        return Choice("predicted", _predicted_choice(tracker, preference))
    front = tracker.front()
    if not len(front.x):
        return Choice("infeasible", reason=why_empty(tracker.health.evaluations, tracker.health.failed))
    on_front = front.objectives * tracker.signs
    # Between the front's rows lie smaller steps from the last point, and points within tighter limits.
    is_enough = near is None and preference.allows(on_front).any()
    points = front if is_enough else tracker.feasible_points()
    objectives = points.objectives * tracker.signs
    if not (is_allowed := preference.allows(objectives)).any():
        return Choice("infeasible", reason=f"no evaluated point meets the limits {dict(limits)}")
    row = preference.pick(points.x, _scaled(objectives, on_front), is_allowed)
    return Choice("evaluated", points.x[row], points.objectives[row])


def why_empty(evaluations: int, failed: int) -> str:
    """Why an environment with those results has no front."""
    if not evaluations:
        return "nothing has been evaluated in this environment"
    if failed == evaluations:
        return f"all {evaluations} evaluations in this environment failed"
    return f"none of the {evaluations - failed} points evaluated in this environment is feasible"


def _predicted_choice(tracker: Tracker, preference: "_Preference") -> Vector:
    """The prediction for the slot that the same preference would have picked in the last environment."""
    predicted = tracker.prediction.candidates
    x = tracker.setup.space.to_user(predicted.x)
    last, has_slot = tracker.last_objectives, np.flatnonzero(predicted.slot != NO_SLOT)
    if last is None or not len(has_slot):
        return x[preference.moves(x).argmin()]
    # A predictor puts its guesses last, and a guess is nothing to apply.
    rows = has_slot[: math.ceil(len(has_slot) / 2)]
    rows = rows[pareto_ranks(last[predicted.slot[rows]]) == 0]
    objectives = last[predicted.slot[rows]]
    span = np.ptp(objectives, axis=0)
    excess = (np.maximum(objectives - preference.limits, 0) / np.where(span > 0, span, 1)).sum(axis=1)
    return x[rows[preference.pick(x[rows], _scaled(objectives, objectives), excess == excess.min())]]


def _scaled(objectives: Matrix, front: Matrix) -> Matrix:
    """From 0 to 1 over the front. Where the front has no extent, 1 is as bad as the median point."""
    objectives, front = capped(objectives), capped(front)
    excess, span = objectives - front.min(axis=0), np.ptp(front, axis=0)
    span = np.where(span > 0, span, np.median(excess, axis=0))
    with np.errstate(over="ignore"):
        return capped(excess / np.where(span > 0, span, LARGEST_COMPARABLE**-2))


class _Preference:
    def __init__(
        self, tracker: Tracker, weights: Mapping[str, float], limits: Mapping[str, float], near: Vector | None
    ) -> None:
        self._space = tracker.setup.space
        names = [goal.name for goal in tracker.problem.objectives]
        self._weights = _by_objective("weights", weights, names, 0.0)
        if weights and (self._weights.min() < 0 or not self._weights.any()):
            raise InvalidArgument(f"weights = {dict(weights)}: none may be negative, and not all 0")
        # On the minimised objectives, and infinite where there is none.
        self.limits = np.nan_to_num(
            _by_objective("limits", limits, names, np.nan) * tracker.signs, nan=np.inf
        )
        if near is not None and (len(near) != self._space.size or not np.isfinite(near).all()):
            raise InvalidArgument(f"near = {near.tolist()}: expected {self._space.size} finite numbers")
        self._near = near

    def allows(self, objectives: Matrix) -> Mask:
        return np.all(objectives <= self.limits, axis=1)

    def pick(self, x: Matrix, scaled: Matrix, is_allowed: Mask) -> int:
        score = np.where(is_allowed, self._score(scaled), np.inf)
        rows = np.flatnonzero(score <= score.min() + _NEAR_EQUAL)
        cost = score[rows] + _MOVE_COST * self.moves(x[rows])
        for row in rows[np.lexsort([scaled[rows].sum(axis=1), cost])]:
            # A score may ignore an objective, in which a point must still not be clearly worse for nothing.
            gain = scaled[row] - scaled[rows]
            if not ((gain >= 0).all(axis=1) & (gain > _NEAR_EQUAL).any(axis=1)).any():
                break
        return int(row)

    def moves(self, x: Matrix) -> Vector:
        """Each row's mean distance from the point last applied, as a share of the variables' ranges."""
        if self._near is None:
            return np.zeros(len(x))
        moves = np.abs(self._space.to_unit(x) - self._space.to_unit(self._near[None]))
        # Options have no order, so any other one is a whole move away.
        return np.where(self._space.is_choice, moves > 0, moves).mean(axis=1)

    def _score(self, scaled: Matrix) -> Vector:
        if self._weights.any():
            weights = self._weights / self._weights.max()
            return scaled @ (weights / weights.sum())
        is_free = np.isinf(self.limits)
        free = scaled[:, is_free] if is_free.any() else scaled
        # The knee lies farthest beyond the plane through the ends. Without one, take the even compromise.
        has_knee = free.sum(axis=1).min() < 1 - _LEAST_BULGE
        return free.mean(axis=1) if has_knee else free.max(axis=1)


def _by_objective(field: str, given: Mapping[str, float], names: list[str], default: float) -> Vector:
    for name, value in given.items():
        if name not in names:
            raise InvalidArgument(f"{field}: {name!r} is not an objective; the problem has {names}")
        if not math.isfinite(value):
            raise InvalidArgument(f"{field}[{name!r}] is {value}; it must be a finite number")
    return np.array([given.get(name, default) for name in names])
